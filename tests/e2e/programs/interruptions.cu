// A grid of short blocks keeps the dispatcher busy while more urgent launches cut in: some from a
// stream's queue, and some from a host that polls. Prints where and when each launch's blocks ran.
#include <cstdio>

constexpr int URGENT_LAUNCHES = 12;

__global__ void note(unsigned long long *digest) {
    unsigned sm;
    asm("mov.u32 %0, %%smid;" : "=r"(sm));
    if (threadIdx.x == 0)
        atomicAdd(digest, (clock64() * 257 + sm) * (2 * blockIdx.x + 1));
}

int main() {
    unsigned long long *digests;
    cudaMallocManaged(&digests, (1 + 2 * URGENT_LAUNCHES) * sizeof *digests);
    int least, greatest;
    cudaDeviceGetStreamPriorityRange(&least, &greatest);
    cudaStream_t background, queued, polled;
    cudaStreamCreateWithPriority(&background, cudaStreamNonBlocking, least);
    cudaStreamCreateWithPriority(&queued, cudaStreamNonBlocking, greatest);
    cudaStreamCreateWithPriority(&polled, cudaStreamNonBlocking, greatest);

    note<<<30000, 64, 0, background>>>(digests);
    for (int launch = 1; launch <= URGENT_LAUNCHES; launch++)
        note<<<40, 64, 0, queued>>>(digests + launch);
    for (int launch = 1; launch <= URGENT_LAUNCHES; launch++) {
        cudaStreamQuery(polled);
        cudaMemsetAsync(digests + URGENT_LAUNCHES + launch, 0, sizeof *digests, polled);
        note<<<40, 64, 0, polled>>>(digests + URGENT_LAUNCHES + launch);
    }
    if (cudaDeviceSynchronize() != cudaSuccess)
        return 1;
    for (int launch = 0; launch <= 2 * URGENT_LAUNCHES; launch++)
        printf("%llx\n", digests[launch]);
}
