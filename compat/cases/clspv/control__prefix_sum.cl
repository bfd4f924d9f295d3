// A loop with no flag.
// buffer: 8
// buffer: 8 1 3 7 11 13 3 8
// buffer: 0 0 0 0 0 0 0 0
// want: 8 9 12 19 30 43 46 54
kernel void k(global const uint *size, global const uint *a, global uint *out) {
  uint sum = 0;
  for (uint i = 0; i < size[0]; ++i) {
    sum += a[i];
    out[i] = sum;
  }
}
