// half_exp10(a[0])
float3 half_way(float3 x) { return x / 2; }
kernel void k(global float3 *a, global float4 *b) {
  a[0] = exp10(a[1]) + half_way(a[2]) + native_exp2(a[3].x);
  b[0] = half_exp10(b[1]);
  b[1].xy = half_powr(a[0].xy, a[1].xy);
}
