// RUN: iree-opt --pass-pipeline='builtin.module(func.func(cse,iree-codegen-gpu-distribute-shared-memory-copy))' %s
#same = affine_map<(i, j) -> (i, j)>
#plan = #iree_codegen.translation_info<pipeline = #iree_gpu.spirv_pipeline<BaseDistribute> workgroup_size = [32, 1, 1]>
func.func @stage(%rows: memref<?x128xf32>, %tile: memref<?x128xf32>, %scale: f32) -> f32 attributes {translation_info = #plan} {
  %square = arith.mulf %scale, %scale : f32
  linalg.generic {indexing_maps = [#same, #same], iterator_types = ["parallel", "parallel"]}
      ins(%rows : memref<?x128xf32>) outs(%tile : memref<?x128xf32>)
      attrs = {__internal_linalg_transform__ = "copy_to_workgroup_memory"} {
  ^bb0(%element: f32, %old: f32):
    linalg.yield %element : f32
  }
  %root = math.sqrt %square : f32
  return %root : f32
}
