/* A network is `count` pairs of wires, the lower first. The caller keeps every wire below MAX_WIRES. */

#include <assert.h>

enum { MAX_WIRES = 30 };

/* A network that sorts all inputs of zeros and ones sorts anything (Knuth's zero-one principle).
   Returns an input that it leaves unsorted, with one bit for each wire, or -1.
   Each further wire doubles the time. */
int sortnet_counterexample(int wires, const int *pairs, int count) {
    assert(wires <= MAX_WIRES);
    const int inputs = 1 << wires;
    for (int input = 0; input < inputs; input++) {
        int bits = input;
        for (int i = 0; i < count; i++) {
            int low = 1 << pairs[2 * i], high = 1 << pairs[2 * i + 1];
            if ((bits & low) && !(bits & high)) bits ^= low | high;
        }
        int zeros = ~bits & (inputs - 1);
        if (zeros & (zeros + 1)) return input; /* Sorted means that the zeros are on the lowest wires. */
    }
    return -1;
}

/* The steps that it takes when comparators on different wires work at once. */
int sortnet_depth(const int *pairs, int count) {
    int ready[MAX_WIRES] = {0}, depth = 0;
    for (int i = 0; i < count; i++) {
        int *low = &ready[pairs[2 * i]], *high = &ready[pairs[2 * i + 1]];
        *low = *high = (*low > *high ? *low : *high) + 1;
        if (*low > depth) depth = *low;
    }
    return depth;
}
