typedef float3 colour;
#define GAMMA(c) half_powr(c, (float3)(2.2f))
kernel void k(global colour *a, global float4 *b) {
  int i = 0;
  a[0] = native_exp2(GAMMA(a[i++])) + GAMMA(a[2]);
  b[0].xyz = native_exp2(b[1].xyz) + native_exp2(b[1]).xyz;
}
// ---- becomes ----
static float3 kshim_half_powr(float3 a, float3 b) { return (float3)(half_powr(a.x, b.x), half_powr(a.y, b.y), half_powr(a.z, b.z)); }
static float3 kshim_native_exp2(float3 a) { return (float3)(native_exp2(a.x), native_exp2(a.y), native_exp2(a.z)); }
#line 1
typedef float3 colour;
#define GAMMA(c) kshim_half_powr(c, (float3)(2.2f))
kernel void k(global colour *a, global float4 *b) {
  int i = 0;
  a[0] = kshim_native_exp2(GAMMA(a[i++])) + GAMMA(a[2]);
  b[0].xyz = kshim_native_exp2(b[1].xyz) + native_exp2(b[1]).xyz;
}
