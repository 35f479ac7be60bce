// A convolution, a matmul and an exponential: enough for the preprocessing pipelines and the device libraries to matter.
func.func @main(%image: tensor<1x16x6x18xf16>, %filter: tensor<64x16x3x3xf16>, %weights: tensor<64x64xf16>) -> tensor<64x64xf32> {
  %no_maps = arith.constant dense<0.0> : tensor<1x64x4x16xf32>
  %maps = linalg.conv_2d_nchw_fchw {dilations = dense<1> : vector<2xi64>, strides = dense<1> : vector<2xi64>}
      ins(%image, %filter : tensor<1x16x6x18xf16>, tensor<64x16x3x3xf16>) outs(%no_maps : tensor<1x64x4x16xf32>) -> tensor<1x64x4x16xf32>
  %rows = tensor.collapse_shape %maps [[0, 1], [2, 3]] : tensor<1x64x4x16xf32> into tensor<64x64xf32>
  %raised = math.exp %rows : tensor<64x64xf32>
  %half = arith.truncf %raised : tensor<64x64xf32> to tensor<64x64xf16>
  %zeros = arith.constant dense<0.0> : tensor<64x64xf32>
  %result = linalg.matmul ins(%half, %weights : tensor<64x64xf16>, tensor<64x64xf16>) outs(%zeros : tensor<64x64xf32>) -> tensor<64x64xf32>
  return %result : tensor<64x64xf32>
}
