// f16 matmul and attention on the MFMA unit of gfx908, gfx90a, gfx942 and gfx950 (CDNA), for IREE 3.14.
// Pass it as --iree-codegen-tuning-spec-path. It has never been run or timed on a GPU: docs/tuning-specs.md.
module @mfma attributes {transform.with_named_sequence, iree_codegen.tuning_spec_with_default_entrypoint} {
  transform.named_sequence @configure(%op: !transform.any_op {transform.readonly}, %config: !transform.any_param {transform.readonly}) {
    transform.annotate %op "compilation_info" = %config : !transform.any_op, !transform.any_param
    transform.annotate %op "__tuning_spec_applied__" : !transform.any_op
    transform.yield
  }

  transform.named_sequence @configure_attention(%op: !transform.any_op {transform.readonly},
      %config: !transform.any_param {transform.readonly}, %products: !transform.any_param {transform.readonly}) {
    transform.annotate %op "compilation_info" = %config : !transform.any_op, !transform.any_param
    transform.annotate %op "decomposition_config" = %products : !transform.any_op, !transform.any_param
    transform.annotate %op "__tuning_spec_applied__" : !transform.any_op
    transform.yield
  }

  // Four subgroups share a 64x64 tile of the result, 2x2 instructions each, and step through K by 64.
  // M, N and K must be multiples of 64, so that no tile needs padding.
  transform.named_sequence @matmul_tiles(%op: !transform.any_op {transform.readonly}) -> !transform.any_param {
    transform.iree.match.has_no_lowering_config %op : !transform.any_op
    %lhs = transform.get_operand %op[0] : (!transform.any_op) -> !transform.any_value
    %rhs = transform.get_operand %op[1] : (!transform.any_op) -> !transform.any_value
    transform.iree.match.dim_is_multiple_of %lhs[0], 64 : !transform.any_value
    transform.iree.match.dim_is_multiple_of %lhs[1], 64 : !transform.any_value
    transform.iree.match.dim_is_multiple_of %rhs[0], 64 : !transform.any_value
    transform.iree.match.dim_is_multiple_of %rhs[1], 64 : !transform.any_value
    %config = transform.param.constant #iree_codegen.compilation_info<
      lowering_config = #iree_gpu.lowering_config<{
        mma_kind = #iree_gpu.mma_layout<MFMA_F32_16x16x16_F16>, promote_operands = [0, 1],
        workgroup = [64, 64, 0], subgroup = [2, 2, 0], reduction = [0, 0, 4]}>,
      translation_info = #iree_codegen.translation_info<
        pipeline = #iree_gpu.pipeline<TileAndFuse> workgroup_size = [256, 1, 1] subgroup_size = 64,
        {gpu_pipeline_options = #iree_gpu.pipeline_options<prefetch_num_stages = 2>}>> -> !transform.any_param
    transform.yield %config : !transform.any_param
  }

  transform.named_sequence @matmul(%op: !transform.any_op {transform.readonly}) -> (!transform.any_op, !transform.any_param) {
    %b, %m, %n, %k = transform.iree.match.contraction %op, lhs_type = f16, rhs_type = f16, output_type = f32,
      indexing_maps = [
        affine_map<(m, n, k) -> (m, k)>,
        affine_map<(m, n, k) -> (k, n)>,
        affine_map<(m, n, k) -> (m, n)>] : !transform.any_op -> !transform.param<i64>
    %config = transform.include @matmul_tiles failures(propagate) (%op) : (!transform.any_op) -> (!transform.any_param)
    transform.yield %op, %config : !transform.any_op, !transform.any_param
  }

  transform.named_sequence @matmul_transposed(%op: !transform.any_op {transform.readonly}) -> (!transform.any_op, !transform.any_param) {
    %b, %m, %n, %k = transform.iree.match.contraction %op, lhs_type = f16, rhs_type = f16, output_type = f32,
      indexing_maps = [
        affine_map<(m, n, k) -> (m, k)>,
        affine_map<(m, n, k) -> (n, k)>,
        affine_map<(m, n, k) -> (m, n)>] : !transform.any_op -> !transform.param<i64>
    %config = transform.include @matmul_tiles failures(propagate) (%op) : (!transform.any_op) -> (!transform.any_param)
    transform.yield %op, %config : !transform.any_op, !transform.any_param
  }

  // The same, with one workgroup tile for each batch.
  transform.named_sequence @batch_matmul_tiles(%op: !transform.any_op {transform.readonly}) -> !transform.any_param {
    transform.iree.match.has_no_lowering_config %op : !transform.any_op
    %lhs = transform.get_operand %op[0] : (!transform.any_op) -> !transform.any_value
    %rhs = transform.get_operand %op[1] : (!transform.any_op) -> !transform.any_value
    transform.iree.match.dim_is_multiple_of %lhs[1], 64 : !transform.any_value
    transform.iree.match.dim_is_multiple_of %lhs[2], 64 : !transform.any_value
    transform.iree.match.dim_is_multiple_of %rhs[1], 64 : !transform.any_value
    transform.iree.match.dim_is_multiple_of %rhs[2], 64 : !transform.any_value
    %config = transform.param.constant #iree_codegen.compilation_info<
      lowering_config = #iree_gpu.lowering_config<{
        mma_kind = #iree_gpu.mma_layout<MFMA_F32_16x16x16_F16>, promote_operands = [0, 1],
        workgroup = [1, 64, 64, 0], subgroup = [0, 2, 2, 0], reduction = [0, 0, 0, 4]}>,
      translation_info = #iree_codegen.translation_info<
        pipeline = #iree_gpu.pipeline<TileAndFuse> workgroup_size = [256, 1, 1] subgroup_size = 64,
        {gpu_pipeline_options = #iree_gpu.pipeline_options<prefetch_num_stages = 2>}>> -> !transform.any_param
    transform.yield %config : !transform.any_param
  }

  transform.named_sequence @batch_matmul(%op: !transform.any_op {transform.readonly}) -> (!transform.any_op, !transform.any_param) {
    %b, %m, %n, %k = transform.iree.match.contraction %op, lhs_type = f16, rhs_type = f16, output_type = f32,
      indexing_maps = [
        affine_map<(b, m, n, k) -> (b, m, k)>,
        affine_map<(b, m, n, k) -> (b, k, n)>,
        affine_map<(b, m, n, k) -> (b, m, n)>] : !transform.any_op -> !transform.param<i64>
    %config = transform.include @batch_matmul_tiles failures(propagate) (%op) : (!transform.any_op) -> (!transform.any_param)
    transform.yield %op, %config : !transform.any_op, !transform.any_param
  }

  transform.named_sequence @batch_matmul_transposed(%op: !transform.any_op {transform.readonly}) -> (!transform.any_op, !transform.any_param) {
    %b, %m, %n, %k = transform.iree.match.contraction %op, lhs_type = f16, rhs_type = f16, output_type = f32,
      indexing_maps = [
        affine_map<(b, m, n, k) -> (b, m, k)>,
        affine_map<(b, m, n, k) -> (b, n, k)>,
        affine_map<(b, m, n, k) -> (b, m, n)>] : !transform.any_op -> !transform.param<i64>
    %config = transform.include @batch_matmul_tiles failures(propagate) (%op) : (!transform.any_op) -> (!transform.any_param)
    transform.yield %op, %config : !transform.any_op, !transform.any_param
  }

  // Four subgroups take 16 queries each, and walk the keys 64 at a time. Both products use the matrix unit.
  // Heads are 64 wide, and the numbers of queries and of keys are multiples of 64.
  transform.named_sequence @attention_tiles(%op: !transform.any_op {transform.readonly}) -> (!transform.any_param, !transform.any_param) {
    transform.iree.match.has_no_lowering_config %op : !transform.any_op
    %query = transform.get_operand %op[0] : (!transform.any_op) -> !transform.any_value
    %key = transform.get_operand %op[1] : (!transform.any_op) -> !transform.any_value
    transform.iree.match.dim_is_multiple_of %query[1], 64 : !transform.any_value
    transform.iree.match.dim_is_multiple_of %key[1], 64 : !transform.any_value
    %config = transform.param.constant #iree_codegen.compilation_info<
      lowering_config = #iree_gpu.lowering_config<{
        promote_operands = [0, 1, 2], workgroup = [1, 64, 64, 0, 0], reduction = [0, 0, 0, 0, 64]}>,
      translation_info = #iree_codegen.translation_info<
        pipeline = #iree_gpu.pipeline<VectorDistribute> workgroup_size = [256, 1, 1] subgroup_size = 64,
        {iree_codegen.denormal_fp_math_f32 = #iree_codegen.denormal_fp_math<"preserve-sign">}>> -> !transform.any_param
    %products = transform.param.constant {
      qk_attrs = {lowering_config = #iree_gpu.lowering_config<{
        mma_kind = #iree_gpu.mma_layout<MFMA_F32_16x16x16_F16, col_major = true>, promote_operands = [0, 1],
        subgroup_basis = [[1, 4, 1, 1, 1], [0, 1, 3, 4]]}>},
      pv_attrs = {lowering_config = #iree_gpu.lowering_config<{
        mma_kind = #iree_gpu.mma_layout<MFMA_F32_16x16x16_F16, col_major = true>, promote_operands = [1],
        subgroup_basis = [[1, 4, 1, 1, 1], [0, 1, 2, 4]]}>}} -> !transform.any_param
    transform.yield %config, %products : !transform.any_param, !transform.any_param
  }

  transform.named_sequence @attention(%op: !transform.any_op {transform.readonly})
      -> (!transform.any_op, !transform.any_param, !transform.any_param) {
    %b, %m, %n, %k1, %k2 = transform.iree.match.online_attention %op,
      query_type = f16, key_type = f16, value_type = f16, scale_type = f32, output_type = f32, max_type = f32, sum_type = f32,
      indexing_maps = [
        affine_map<(b, m, n, k1, k2) -> (b, m, k1)>,
        affine_map<(b, m, n, k1, k2) -> (b, k2, k1)>,
        affine_map<(b, m, n, k1, k2) -> (b, k2, n)>,
        affine_map<(b, m, n, k1, k2) -> ()>,
        affine_map<(b, m, n, k1, k2) -> (b, m, n)>,
        affine_map<(b, m, n, k1, k2) -> (b, m)>,
        affine_map<(b, m, n, k1, k2) -> (b, m)>] : !transform.any_op -> !transform.param<i64>
    transform.iree.match.dims_equal %n, [64] : !transform.param<i64>
    transform.iree.match.dims_equal %k1, [64] : !transform.param<i64>
    %config, %products = transform.include @attention_tiles failures(propagate) (%op)
      : (!transform.any_op) -> (!transform.any_param, !transform.any_param)
    transform.yield %op, %config, %products : !transform.any_op, !transform.any_param, !transform.any_param
  }

  transform.named_sequence @attention_transposed(%op: !transform.any_op {transform.readonly})
      -> (!transform.any_op, !transform.any_param, !transform.any_param) {
    %b, %m, %n, %k1, %k2 = transform.iree.match.online_attention %op,
      query_type = f16, key_type = f16, value_type = f16, scale_type = f32, output_type = f32, max_type = f32, sum_type = f32,
      indexing_maps = [
        affine_map<(b, m, n, k1, k2) -> (b, m, k1)>,
        affine_map<(b, m, n, k1, k2) -> (b, k2, k1)>,
        affine_map<(b, m, n, k1, k2) -> (b, n, k2)>,
        affine_map<(b, m, n, k1, k2) -> ()>,
        affine_map<(b, m, n, k1, k2) -> (b, m, n)>,
        affine_map<(b, m, n, k1, k2) -> (b, m)>,
        affine_map<(b, m, n, k1, k2) -> (b, m)>] : !transform.any_op -> !transform.param<i64>
    transform.iree.match.dims_equal %n, [64] : !transform.param<i64>
    transform.iree.match.dims_equal %k1, [64] : !transform.param<i64>
    %config, %products = transform.include @attention_tiles failures(propagate) (%op)
      : (!transform.any_op) -> (!transform.any_param, !transform.any_param)
    transform.yield %op, %config, %products : !transform.any_op, !transform.any_param, !transform.any_param
  }

  // The same, with the batch and the heads as two dimensions.
  transform.named_sequence @attention_by_head_tiles(%op: !transform.any_op {transform.readonly}) -> (!transform.any_param, !transform.any_param) {
    transform.iree.match.has_no_lowering_config %op : !transform.any_op
    %query = transform.get_operand %op[0] : (!transform.any_op) -> !transform.any_value
    %key = transform.get_operand %op[1] : (!transform.any_op) -> !transform.any_value
    transform.iree.match.dim_is_multiple_of %query[2], 64 : !transform.any_value
    transform.iree.match.dim_is_multiple_of %key[2], 64 : !transform.any_value
    %config = transform.param.constant #iree_codegen.compilation_info<
      lowering_config = #iree_gpu.lowering_config<{
        promote_operands = [0, 1, 2], workgroup = [1, 1, 64, 64, 0, 0], reduction = [0, 0, 0, 0, 0, 64]}>,
      translation_info = #iree_codegen.translation_info<
        pipeline = #iree_gpu.pipeline<VectorDistribute> workgroup_size = [256, 1, 1] subgroup_size = 64,
        {iree_codegen.denormal_fp_math_f32 = #iree_codegen.denormal_fp_math<"preserve-sign">}>> -> !transform.any_param
    %products = transform.param.constant {
      qk_attrs = {lowering_config = #iree_gpu.lowering_config<{
        mma_kind = #iree_gpu.mma_layout<MFMA_F32_16x16x16_F16, col_major = true>, promote_operands = [0, 1],
        subgroup_basis = [[1, 1, 4, 1, 1, 1], [0, 1, 2, 4, 5]]}>},
      pv_attrs = {lowering_config = #iree_gpu.lowering_config<{
        mma_kind = #iree_gpu.mma_layout<MFMA_F32_16x16x16_F16, col_major = true>, promote_operands = [1],
        subgroup_basis = [[1, 1, 4, 1, 1, 1], [0, 1, 2, 3, 5]]}>}} -> !transform.any_param
    transform.yield %config, %products : !transform.any_param, !transform.any_param
  }

  transform.named_sequence @attention_by_head(%op: !transform.any_op {transform.readonly})
      -> (!transform.any_op, !transform.any_param, !transform.any_param) {
    %b, %m, %n, %k1, %k2 = transform.iree.match.online_attention %op,
      query_type = f16, key_type = f16, value_type = f16, scale_type = f32, output_type = f32, max_type = f32, sum_type = f32,
      indexing_maps = [
        affine_map<(b, h, m, n, k1, k2) -> (b, h, m, k1)>,
        affine_map<(b, h, m, n, k1, k2) -> (b, h, k2, k1)>,
        affine_map<(b, h, m, n, k1, k2) -> (b, h, k2, n)>,
        affine_map<(b, h, m, n, k1, k2) -> ()>,
        affine_map<(b, h, m, n, k1, k2) -> (b, h, m, n)>,
        affine_map<(b, h, m, n, k1, k2) -> (b, h, m)>,
        affine_map<(b, h, m, n, k1, k2) -> (b, h, m)>] : !transform.any_op -> !transform.param<i64>
    transform.iree.match.dims_equal %n, [64] : !transform.param<i64>
    transform.iree.match.dims_equal %k1, [64] : !transform.param<i64>
    %config, %products = transform.include @attention_by_head_tiles failures(propagate) (%op)
      : (!transform.any_op) -> (!transform.any_param, !transform.any_param)
    transform.yield %op, %config, %products : !transform.any_op, !transform.any_param, !transform.any_param
  }

  transform.named_sequence @attention_by_head_transposed(%op: !transform.any_op {transform.readonly})
      -> (!transform.any_op, !transform.any_param, !transform.any_param) {
    %b, %m, %n, %k1, %k2 = transform.iree.match.online_attention %op,
      query_type = f16, key_type = f16, value_type = f16, scale_type = f32, output_type = f32, max_type = f32, sum_type = f32,
      indexing_maps = [
        affine_map<(b, h, m, n, k1, k2) -> (b, h, m, k1)>,
        affine_map<(b, h, m, n, k1, k2) -> (b, h, k2, k1)>,
        affine_map<(b, h, m, n, k1, k2) -> (b, h, n, k2)>,
        affine_map<(b, h, m, n, k1, k2) -> ()>,
        affine_map<(b, h, m, n, k1, k2) -> (b, h, m, n)>,
        affine_map<(b, h, m, n, k1, k2) -> (b, h, m)>,
        affine_map<(b, h, m, n, k1, k2) -> (b, h, m)>] : !transform.any_op -> !transform.param<i64>
    transform.iree.match.dims_equal %n, [64] : !transform.param<i64>
    transform.iree.match.dims_equal %k1, [64] : !transform.param<i64>
    %config, %products = transform.include @attention_by_head_tiles failures(propagate) (%op)
      : (!transform.any_op) -> (!transform.any_param, !transform.any_param)
    transform.yield %op, %config, %products : !transform.any_op, !transform.any_param, !transform.any_param
  }

  transform.named_sequence @__kernel_config(%function: !transform.any_op {transform.consumed}) -> !transform.any_op
      attributes {iree_codegen.tuning_spec_entrypoint} {
    %result = transform.foreach_match in %function
      @matmul -> @configure,
      @matmul_transposed -> @configure,
      @batch_matmul -> @configure,
      @batch_matmul_transposed -> @configure,
      @attention -> @configure_attention,
      @attention_transposed -> @configure_attention,
      @attention_by_head -> @configure_attention,
      @attention_by_head_transposed -> @configure_attention
      : (!transform.any_op) -> !transform.any_op
    transform.yield %result : !transform.any_op
  }
}
