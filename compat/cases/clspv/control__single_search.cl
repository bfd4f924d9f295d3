// A flag that clspv gets right, and a small array that a loop updates.
// buffer: 8
// buffer: 8 1 3 7 11 13 3 8
// buffer: 0 0 0
// want: 1 16 38
kernel void k(global const uint *size, global const uint *a, global uint *out) {
  bool found = false;
  ushort sums[2] = {0, 0};
  for (uint i = 0; i < size[0]; ++i) {
    if (a[i] == 11) found = true;
    sums[a[i] % 2] += a[i];
  }
  out[0] = found ? 1 : 2;
  out[1] = sums[0];
  out[2] = sums[1];
}
