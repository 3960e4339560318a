// nvcc: -lineinfo
// mistakes NAME: a kernel whose thread 35 in block 1 does the wrong thing on the line marked NAME.
// With "none", every kernel runs and does right.
#include <cstdio>
#include <cstring>
#include <cuda/barrier>
#include <cuda/ptx>

struct __align__(16) Padded {
    int small;
    double large;
};

#define WRONG (wrong && blockIdx.x == 1 && threadIdx.x == 35)
#define KERNEL(name) extern "C" __global__ void name(bool wrong, int *written, int *fresh, int *freed)

__device__ int sink;
// In each, only the first of several words has a value.
__device__ int *pinned, *managed, *copy_of_pinned;
__device__ cudaTextureObject_t linear_texture, array_texture;
__device__ cudaSurfaceObject_t surface;
__managed__ int starts_at_zero[4];

KERNEL(global_past_end) { written[threadIdx.x + WRONG * 29] = 1; } // global_past_end
KERNEL(global_before_start) { sink = written[WRONG ? -1 : 0]; } // global_before_start
KERNEL(global_freed) { sink = *(WRONG ? freed : written); } // global_freed
KERNEL(global_unwritten) { sink = *(WRONG ? fresh + 1 : written); } // global_unwritten
KERNEL(atomic_unwritten) { atomicAdd(WRONG ? fresh + 1 : written, 1); } // atomic_unwritten
KERNEL(atomic_past_end) { atomicAdd(written + WRONG * 64, 1); } // atomic_past_end
KERNEL(vector_unwritten) {
    int2 pair = *(int2 *)(WRONG ? fresh : written); // vector_unwritten
    sink = pair.x * pair.y;
}

KERNEL(shared_past_end) {
    __shared__ int cells[64];
    cells[threadIdx.x + WRONG * 29] = 1; // shared_past_end
    __syncthreads();
    sink = cells[0];
}

KERNEL(shared_into_next) {
    __shared__ int first[64], second[64];
    second[threadIdx.x] = 1;
    first[threadIdx.x + WRONG * 60] = 1; // shared_into_next
    __syncthreads();
    sink = first[0] + second[0];
}

KERNEL(shared_into_previous) {
    __shared__ int first[64];
    extern __shared__ int second[];
    first[threadIdx.x] = second[threadIdx.x] = 1;
    __syncthreads();
    sink = first[0] + second[WRONG ? -1 : 63]; // shared_into_previous
}

// These loads are merged into a wider one, which reaches past the array.
KERNEL(shared_widened) {
    __shared__ __align__(16) int three[3];
    __shared__ int next;
    next = three[threadIdx.x % 3] = threadIdx.x;
    __syncthreads();
    sink = three[0] + three[1] + three[2] + next;
}

KERNEL(shared_unwritten) {
    __shared__ int cells[65];
    cells[threadIdx.x] = 1;
    __syncthreads();
    sink = cells[WRONG ? 64 : 63 - threadIdx.x]; // shared_unwritten
}

KERNEL(local_past_end) {
    volatile int cells[8];
    cells[WRONG ? 8 : 0] = 1; // local_past_end
    sink = cells[written[0] == -1];
}

KERNEL(local_into_next) {
    volatile int first[8], second[8], third[8];
    first[written[0] == -1] = third[written[0] == -1] = 1;
    second[WRONG ? 9 : 7] = 1; // local_into_next
    sink = first[0] + third[0];
}

template <int COUNT> __device__ __noinline__ int fill_frame(int count) {
    volatile int cells[COUNT];
    for (int index = 0; index < count; index++)
        cells[index] = index; // local_in_callee
    return cells[count - 1];
}

// The two frames share their bytes, and the small one's margin lies within the large one's array.
KERNEL(local_in_callee) { sink = fill_frame<4>(4) + fill_frame<100>(100) + fill_frame<4>(4 + WRONG); }

// It nearly fills the stack.
__device__ __noinline__ int recurse(int depth) {
    volatile int cells[4];
    cells[depth % 4] = depth;
    return depth ? recurse(depth - 1) * cells[depth % 4] : 1;
}

KERNEL(deep_stack) { sink = recurse(14 + wrong); }

KERNEL(pinned_unwritten) { sink = pinned[WRONG * 3]; } // pinned_unwritten
KERNEL(managed_unwritten) { sink = managed[WRONG] + starts_at_zero[2]; } // managed_unwritten
KERNEL(copied_unwritten) { sink = copy_of_pinned[WRONG]; } // copied_unwritten
KERNEL(texel_unwritten) { sink = tex1Dfetch<int>(linear_texture, WRONG); }
KERNEL(filtered_unwritten) { sink = tex1D<float>(array_texture, 0.5f + 2 * WRONG); }
KERNEL(surface_unwritten) { sink = surf1Dread<float>(surface, 4 * WRONG); }

KERNEL(local_unwritten) {
    volatile int cells[8];
    cells[WRONG] = 1;
    sink = cells[written[0] == -1]; // local_unwritten
}

__device__ __forceinline__ unsigned shared_address(const void *pointer) { return __cvta_generic_to_shared(pointer); }
#define COPY(to, from) asm volatile("cp.async.ca.shared.global [%0], [%1], 4; cp.async.wait_all;" ::"r"(shared_address(to)), "l"(from) : "memory")

KERNEL(copy_unwritten) {
    __shared__ int cells[64];
    COPY(&cells[threadIdx.x], WRONG ? fresh + 1 : written); // copy_unwritten
    sink = cells[threadIdx.x];
}

KERNEL(copy_past_end) {
    __shared__ int cells[64];
    COPY(&cells[threadIdx.x], written + WRONG * 64); // copy_past_end
    sink = cells[threadIdx.x];
}

KERNEL(heap_past_end) {
    volatile int *cells = (int *)malloc(16);
    cells[WRONG * 4] = 1; // heap_past_end
}

KERNEL(heap_unwritten) {
    volatile int *cells = (int *)malloc(16);
    cells[WRONG] = 1;
    sink = cells[0]; // heap_unwritten
}

KERNEL(heap_freed) {
    volatile int *cells = (int *)malloc(16);
    free((void *)cells);
    volatile int *others = (int *)malloc(16);
    *(WRONG ? cells : others) = 1; // heap_freed
}

KERNEL(free_twice) {
    void *volatile cells = malloc(16);
    free(cells);
    free(WRONG ? cells : nullptr); // free_twice
}

// Padding is copied, an exchange makes a first store, and a thread reads what it has just stored.
KERNEL(lawful) {
    Padded *items = (Padded *)(fresh + 64) + 2 * (blockIdx.x * 64 + threadIdx.x);
    items[0].small = 1;
    items[0].large = 2;
    __syncthreads();
    items[1] = items[0];
    atomicExch(fresh + 2, 0);
    sink = ((volatile int *)fresh)[2];
    managed[2] = 1;
    sink = ((volatile int *)managed)[2];
}

// The compiler reads before it knows that the value is wanted.
KERNEL(speculation) {
#ifndef __CUDACC_DEBUG__ // which branches on every comparison
    __shared__ int cells[64];
    if (threadIdx.x < 8)
        cells[threadIdx.x] = 1;
    __syncthreads();
    int cell = ((volatile int *)cells)[threadIdx.x];
    sink = threadIdx.x < 8 ? cell * 5 : 0;
    if ((threadIdx.x < 8) & (cell > 0))
        atomicAdd(&sink, 1);
#endif
}

KERNEL(branch_on_unwritten) {
    __shared__ int cells[65];
    cells[threadIdx.x] = 1;
    __syncthreads();
    if (cells[WRONG ? 64 : 0] * 3 > 7) // branch_on_unwritten
        printf("impossible\n");
}

KERNEL(barriers_differ) {
    asm volatile("bar.sync %0, 64;" ::"r"(wrong && blockIdx.x == 1 ? 1 + threadIdx.x / 32 : 1)); // barriers_differ
}

#define AWAIT(barrier) asm volatile("{.reg .pred done; again: mbarrier.try_wait.parity.shared.b64 done, [%0], 0; @!done bra again;}" ::"r"(shared_address(barrier)) : "memory")

__device__ __forceinline__ void meet(uint64_t *barrier, bool absent) {
    if (!threadIdx.x)
        asm volatile("mbarrier.init.shared.b64 [%0], 64;" ::"r"(shared_address(barrier)) : "memory");
    __syncthreads();
    if (threadIdx.x == 63)
        __nanosleep(20000);
    if (!absent)
        asm volatile("mbarrier.arrive.shared.b64 _, [%0];" ::"r"(shared_address(barrier)) : "memory");
}

KERNEL(mbarrier_short) {
    __shared__ uint64_t barrier;
    meet(&barrier, WRONG);
    AWAIT(&barrier); // mbarrier_short
}

KERNEL(mbarrier_and_barrier) {
    __shared__ uint64_t barrier;
    meet(&barrier, WRONG);
    if (threadIdx.x < 16)
        AWAIT(&barrier); // mbarrier_and_barrier
    __syncthreads();
}

KERNEL(library_barrier_short) {
    __shared__ uint64_t storage;
    auto *barrier = (cuda::barrier<cuda::thread_scope_block> *)&storage;
    if (!threadIdx.x)
        init(barrier, 64);
    __syncthreads();
    if (!WRONG)
        barrier->arrive_and_wait();
}

// It gives up, so it is no deadlock.
KERNEL(mbarrier_with_patience) {
    __shared__ uint64_t barrier;
    meet(&barrier, threadIdx.x == 35);
    int done = 0;
    for (int tries = 0; !done && tries < 20 + wrong; tries++)
        asm volatile("{.reg .pred p; mbarrier.test_wait.parity.shared.b64 p, [%1], 0; selp.b32 %0, 1, 0, p;}" : "=r"(done) : "r"(shared_address(&barrier)) : "memory");
}

KERNEL(library_barrier_with_patience) {
    __shared__ uint64_t storage;
    auto *barrier = (cuda::barrier<cuda::thread_scope_block> *)&storage;
    if (!threadIdx.x)
        init(barrier, 65);
    __syncthreads();
    auto token = barrier->arrive();
    auto arrived = [&] { return cuda::ptx::mbarrier_test_wait(&storage, token); };
    for (long long start = clock64(); !arrived() && clock64() - start < 20000;)
        continue;
}

#define SET(symbol, value) cudaMemcpyToSymbol(symbol, &value, sizeof value)

static void write_first_words(int *fresh) {
    int *on_host, *anywhere, *on_device;
    cudaMallocHost(&on_host, 16);
    cudaMallocManaged(&anywhere, 16);
    cudaMalloc(&on_device, 16);
    *on_host = *anywhere = 1;
    cudaMemcpy(on_device, on_host, 16, cudaMemcpyDefault);
    SET(pinned, on_host), SET(managed, anywhere), SET(copy_of_pinned, on_device);

    cudaResourceDesc linear = {cudaResourceTypeLinear}, array = {cudaResourceTypeArray};
    linear.res.linear = {fresh, cudaCreateChannelDesc<int>(), 16};
    cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
    cudaMallocArray(&array.res.array.array, &format, 8, 0, cudaArraySurfaceLoadStore);
    cudaMemcpy2DToArray(array.res.array.array, 0, 0, on_host, 4, 4, 1, cudaMemcpyDefault);
    cudaTextureDesc sampler = {};
    cudaTextureObject_t handle;
    cudaCreateTextureObject(&handle, &linear, &sampler, nullptr), SET(linear_texture, handle);
    sampler.filterMode = cudaFilterModeLinear;
    cudaCreateTextureObject(&handle, &array, &sampler, nullptr), SET(array_texture, handle);
    cudaCreateSurfaceObject(&handle, &array), SET(surface, handle);
}

int main(int, char **arguments) {
    int *written, *fresh, *freed, *spare;
    cudaMalloc(&freed, 256);
    cudaMemset(freed, 0, 256);
    cudaMalloc(&spare, 256);
    cudaFree(freed);
    cudaMalloc(&written, 256); // would take the freed addresses
    cudaMalloc(&fresh, 8192);
    cudaMemset(written, 0, 256);
    // Only the first word of `fresh` gets a value: a copy of what is unwritten is unwritten.
    cudaMemset(spare, 0, 4);
    cudaMemcpy(fresh, spare, 8, cudaMemcpyDeviceToDevice);
    write_first_words(fresh);
    bool none = !strcmp(arguments[1], "none");
#define TRY(name) if (none || !strcmp(arguments[1], #name)) name<<<2, 64, strcmp(#name, "shared_into_previous") ? 0 : 256>>>(!none, written, fresh, freed);
    TRY(global_past_end) TRY(global_before_start) TRY(global_freed) TRY(global_unwritten)
    TRY(atomic_unwritten) TRY(atomic_past_end) TRY(vector_unwritten) TRY(shared_past_end)
    TRY(shared_unwritten) TRY(local_past_end) TRY(local_unwritten) TRY(copy_unwritten)
    TRY(copy_past_end) TRY(heap_past_end) TRY(heap_unwritten) TRY(heap_freed) TRY(free_twice)
    TRY(speculation) TRY(branch_on_unwritten)
    TRY(lawful) TRY(barriers_differ) TRY(mbarrier_short) TRY(mbarrier_and_barrier)
    TRY(library_barrier_short) TRY(mbarrier_with_patience) TRY(library_barrier_with_patience)
    TRY(shared_into_next) TRY(shared_into_previous) TRY(shared_widened) TRY(local_into_next)
    TRY(local_in_callee) TRY(deep_stack) TRY(pinned_unwritten) TRY(managed_unwritten)
    TRY(copied_unwritten) TRY(texel_unwritten) TRY(filtered_unwritten) TRY(surface_unwritten)
    printf("%d\n", cudaDeviceSynchronize());
}
