// A five-point Jacobi stencil on a square grid with fixed edges. Usage: stencil [SIZE [STEPS]]
#include "workload.cuh"

// Scaling by powers of two is exact, so fusing a multiply into an add cannot change the result.
__host__ __device__ inline float blend(const float *cell, int size) {
    return 0.5f * *cell + 0.125f * ((cell[-1] + cell[1]) + (cell[-size] + cell[size]));
}

__device__ float relax(const float *grid, int x, int y, int size) {
    const float *cell = grid + size_t(y) * size + x;
    if (x == 0 || y == 0 || x == size - 1 || y == size - 1)
        return *cell;
    return blend(cell, size);
}

__global__ void step(const float *from, float *to, int size) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x < size && y < size)
        to[size_t(y) * size + x] = relax(from, x, y, size);
}

int main(int argc, char **argv) {
    int size = size_argument(argc, argv, 1, 1024), steps = size_argument(argc, argv, 2, 4);
    std::vector<float> grid(size_t(size) * size), next(grid.size());
    for (size_t index = 0; index < grid.size(); index++)
        grid[index] = 1 + scramble(index) % 100;
    float *from = upload(grid), *to = upload(next);
    next = grid; // for its edges
    for (int done = 0; done < steps; done++) {
        step<<<dim3(blocks_for(size, 32), blocks_for(size, 8)), dim3(32, 8)>>>(from, to, size);
        std::swap(from, to);
        for (size_t row = size; row + size < grid.size(); row += size)
            for (int x = 1; x < size - 1; x++)
                next[row + x] = blend(&grid[row + x], size);
        grid.swap(next);
    }
    return verdict("stencil", download(from, grid.size()) == grid);
}
