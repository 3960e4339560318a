// nvcc: -lineinfo -Xcompiler -fopenmp
// world NAME: one launch that finishes, then a way in which the process or its host makes trouble.
#include <cfenv>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <omp.h>
#include <semaphore.h>
#include <string>
#include <sys/wait.h>
#include <unistd.h>
#ifdef __x86_64__
#include <xmmintrin.h>
#endif

__global__ void say(int value) { printf("%d\n", value); }
__global__ void nothing() {}
__global__ void set(volatile int *flag, int value) { *flag = value; }

__global__ void spin(volatile int *flag, bool floods) {
    do {
        printf("spinning\n");
    } while (floods);
    while (!*flag) {} // for ever
}

__global__ void round_off(float *results, float tiny, float one) {
    results[2 * blockIdx.x] = tiny * 0.5f;
    results[2 * blockIdx.x + 1] = one + 1e-9f;
}

static void fast_math(float *results) {
    fesetround(FE_UPWARD);
#ifdef __x86_64__
    _mm_setcsr(_mm_getcsr() | 0x8040); // flushes subnormals
#endif
    int threads = omp_get_max_threads(), upward = 0, right = 0;
#pragma omp parallel
    round_off<<<300, 32>>>(results, 0x1p-126f, 1);
    cudaDeviceSynchronize();
    for (unsigned *bits = (unsigned *)results, block = 0; block < 300; block++)
        right += bits[2 * block] == 0x00400000 && bits[2 * block + 1] == 0x3f800000;
#pragma omp parallel reduction(+ : upward)
    upward += fegetround() == FE_UPWARD;
    printf("%d right, %d of %d threads round upward\n", right, upward, threads);
}

static void wait_without_calls(const std::string &name, volatile int *flag, cudaStream_t other) {
    static sem_t called;
    sem_init(&called, 0, 0);
    for (int round = 1; round <= 2; round++) {
        set<<<1, 1, 0, round == 1 ? 0 : other>>>(flag, round);
        if (name == "callback") {
            cudaLaunchHostFunc(round == 1 ? 0 : other, [](void *) { sem_post(&called); }, nullptr);
            sem_wait(&called);
        } else if (name == "slow" && round == 1) {
            sleep(6);
        } else if (name == "poll") {
            while (*flag != round)
                usleep(1000);
        }
    }
    say<<<1, 1>>>(2);
}

static void exhaust_memory() {
    void *pointer;
    int status;
    while (!(status = cudaMalloc(&pointer, 256 << 20))) {}
    printf("%d %d\n", status, cudaMallocHost(&pointer, (size_t)1 << 40));
    say<<<1, 1>>>(2);
}

int main(int, char **arguments) {
    std::string name = arguments[1];
    setvbuf(stdout, nullptr, _IOLBF, 0);
    if (name == "handler")
        signal(SIGINT, [](int) { _exit(42); });
    if (name == "ranks") {
        for (int rank = 0; rank < 3; rank++)
            if (!fork())
                return say<<<1, 1>>>(rank), 0;
        while (wait(nullptr) > 0) {}
        return 0;
    }
    int *flag;
    cudaStream_t other;
    cudaMallocHost(&flag, 4096);
    cudaStreamCreateWithFlags(&other, cudaStreamNonBlocking);
    say<<<1, 1>>>(1);
    if (name == "exec" || name == "failed_exec") {
        execl(name == "exec" ? arguments[0] : "/no/such/program", arguments[0], "none", nullptr);
        say<<<1, 1>>>(errno);
    }
    cudaDeviceSynchronize();
    if (name == "chained_handler") {
        static sighandler_t earlier;
        earlier = signal(SIGINT, [](int number) {
            if (earlier != SIG_DFL)
                earlier(number);
            usleep(100000);
            _exit(42);
        });
    }
    if (name == "spin" || name == "flood" || name == "handler" || name == "chained_handler") {
        spin<<<1, 1>>>(flag, name == "flood");
    } else if (name == "crash") {
        spin<<<1, 1>>>(flag, false);
        for (int launch = 0; launch < 2; launch++)
            nothing<<<1, 1, 0, other>>>();
        cudaStreamSynchronize(other);
        raise(SIGKILL);
    } else if (name == "segfault") {
        raise(SIGSEGV);
    } else if (name == "abort") {
        abort();
    } else if (name == "_exit") {
        _exit(3);
    } else if (name == "many") {
        for (int launch = 0; launch < 50; launch++)
            nothing<<<1, 1>>>();
    } else if (name == "fast_math") {
        fast_math((float *)flag);
    } else if (name == "exhaust") {
        exhaust_memory();
    } else if (name == "callback" || name == "no_wait" || name == "poll" || name == "slow") {
        wait_without_calls(name, flag, other);
    }
    return cudaDeviceSynchronize();
}
