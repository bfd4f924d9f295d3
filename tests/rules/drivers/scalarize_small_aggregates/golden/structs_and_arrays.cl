typedef struct { short re, im; } complex;
#define SQUARE(x) ((x) * (x))
complex times(complex a, complex b) { return (complex){a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re}; }
short halve(complex by_value, int n) {
  while (n--) by_value.re /= 2;
  return by_value.re;
}
kernel void k(global complex *in, global uchar *bytes, int n) {
  complex sum = {0, 0};
  complex product = in[0];
  uchar lanes[2] = {1};
  for (int i = 0; i < n; ++i) {
    sum.re += SQUARE(sum.im);
    product = times(product, in[i]);
    lanes[bytes[i] & 1]++;
  }
  in[0] = sum;
  in[1] = product;
  bytes[0] = lanes[0] + lanes[n & 1];
}
// ---- becomes ----
typedef uint __attribute__((may_alias, aligned(2))) kshim_word4_2;
#line 1
typedef struct { short re, im; } complex;
#define SQUARE(x) ((x) * (x))
complex times(complex a, complex b) { return (complex){a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re}; }
short halve(complex kshim_by_value, int n) { short kshim_by_value_re = kshim_by_value.re; short kshim_by_value_im = kshim_by_value.im;
  while (n--) kshim_by_value_re /= 2;
  return kshim_by_value_re;
}
kernel void k(global complex *in, global uchar *bytes, int n) {
  short kshim_sum_re = 0; short kshim_sum_im = 0;
  complex kshim_product = in[0]; short kshim_product_re = kshim_product.re; short kshim_product_im = kshim_product.im;
  uchar kshim_lanes_0 = 1; uchar kshim_lanes_1 = 0; int kshim_lanes_t0; int kshim_lanes_t1; uchar kshim_lanes_t2;
  for (int i = 0; i < n; ++i) {
    kshim_sum_re += SQUARE(kshim_sum_im);
    (kshim_product = times(((complex){kshim_product_re, kshim_product_im}), in[i]), kshim_product_re = kshim_product.re, kshim_product_im = kshim_product.im);
    (kshim_lanes_t1 = (bytes[i] & 1), kshim_lanes_t2 = (uchar)(kshim_lanes_t1 == 0 ? kshim_lanes_0 : kshim_lanes_1), kshim_lanes_t2++, kshim_lanes_0 = kshim_lanes_t1 == 0 ? kshim_lanes_t2 : kshim_lanes_0, kshim_lanes_1 = kshim_lanes_t1 == 1 ? kshim_lanes_t2 : kshim_lanes_1);
  }
  ({ __auto_type kshim_to247 = &in[0]; __auto_type kshim_value247 = (((complex){kshim_sum_re, kshim_sum_im})); ((volatile __global kshim_word4_2 *)kshim_to247)[0] = ((__private kshim_word4_2 *)&kshim_value247)[0]; });
  ({ __auto_type kshim_to261 = &in[1]; __auto_type kshim_value261 = (((complex){kshim_product_re, kshim_product_im})); ((volatile __global kshim_word4_2 *)kshim_to261)[0] = ((__private kshim_word4_2 *)&kshim_value261)[0]; });
  bytes[0] = kshim_lanes_0 + (kshim_lanes_t0 = (n & 1), (uchar)(kshim_lanes_t0 == 0 ? kshim_lanes_0 : kshim_lanes_1));
}
