typedef struct { short a, b; } pair;
kernel void k(global pair *in, global short *out, int n) {
  short six[3] = {0}, eight[4] = {0};
  local uchar shared[2];
  pair replaced = in[0], outside = in[1];
  short2 vector = 0;
  outside.a += 1;
  for (int i = 0; i < n; ++i) {
    six[i % 3] += i; eight[i % 4] += i; shared[i % 2] += i; vector.x += i;
    pair next = in[i];
    replaced = next;
    in[i].a += outside.b;
  }
  out[0] = six[0] + eight[0] + shared[0] + replaced.a + outside.a + vector.x;
}
