tilewire_library(cuda_codegen DIR codegen PUBLIC tilewire_device ${CMAKE_DL_LIBS})
tilewire_library(cuda_emit DIR emit PUBLIC tilewire_cuda_codegen)
tilewire_library(cuda_runtime DIR runtime PUBLIC ${CMAKE_DL_LIBS})
tilewire_library(cuda PUBLIC tilewire_cuda_codegen tilewire_cuda_runtime)

if(TILEWIRE_SANITIZE)  # NVRTC's handles have other names in its own declarations.
  set_source_files_properties(codegen/nvrtc.cc PROPERTIES COMPILE_OPTIONS -fno-sanitize=function)
endif()
