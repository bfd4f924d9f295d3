define <3 x float> @f(<3 x float> %0, <3 x float> %1) {
  %3 = tail call fast spir_func <3 x float> @_Z9half_powrDv3_fS_(<3 x float> noundef %0, <3 x float> %1)
  %4 = call spir_func <3 x float> @_Z23__spirv_ocl_native_exp2Dv3_f(<3 x float> %3)
  %5 = fadd <3 x float> %4, %0
  ret <3 x float> %5
}
declare spir_func <3 x float> @_Z9half_powrDv3_fS_(<3 x float>, <3 x float>)
declare spir_func <3 x float> @_Z23__spirv_ocl_native_exp2Dv3_f(<3 x float>)
declare spir_func float @_Z9half_powrff(float, float)
; ---- becomes ----
define <3 x float> @f(<3 x float> %0, <3 x float> %1) {
  %kshim.1 = extractelement <3 x float> %0, i32 0
  %kshim.2 = extractelement <3 x float> %0, i32 1
  %kshim.3 = extractelement <3 x float> %0, i32 2
  %kshim.4 = extractelement <3 x float> %1, i32 0
  %kshim.5 = extractelement <3 x float> %1, i32 1
  %kshim.6 = extractelement <3 x float> %1, i32 2
  %kshim.7 = call fast spir_func float @_Z9half_powrff(float %kshim.1, float %kshim.4)
  %kshim.8 = call fast spir_func float @_Z9half_powrff(float %kshim.2, float %kshim.5)
  %kshim.9 = call fast spir_func float @_Z9half_powrff(float %kshim.3, float %kshim.6)
  %kshim.10 = insertelement <3 x float> undef, float %kshim.7, i32 0
  %kshim.11 = insertelement <3 x float> %kshim.10, float %kshim.8, i32 1
  %kshim.12 = insertelement <3 x float> %kshim.11, float %kshim.9, i32 2
  %kshim.13 = extractelement <3 x float> %kshim.12, i32 0
  %kshim.14 = extractelement <3 x float> %kshim.12, i32 1
  %kshim.15 = extractelement <3 x float> %kshim.12, i32 2
  %kshim.16 = call spir_func float @_Z23__spirv_ocl_native_exp2f(float %kshim.13)
  %kshim.17 = call spir_func float @_Z23__spirv_ocl_native_exp2f(float %kshim.14)
  %kshim.18 = call spir_func float @_Z23__spirv_ocl_native_exp2f(float %kshim.15)
  %kshim.19 = insertelement <3 x float> undef, float %kshim.16, i32 0
  %kshim.20 = insertelement <3 x float> %kshim.19, float %kshim.17, i32 1
  %kshim.21 = insertelement <3 x float> %kshim.20, float %kshim.18, i32 2
  %3 = fadd <3 x float> %kshim.21, %0
  ret <3 x float> %3
}
declare spir_func <3 x float> @_Z9half_powrDv3_fS_(<3 x float>, <3 x float>)
declare spir_func <3 x float> @_Z23__spirv_ocl_native_exp2Dv3_f(<3 x float>)
declare spir_func float @_Z9half_powrff(float, float)

declare spir_func float @_Z23__spirv_ocl_native_exp2f(float)
