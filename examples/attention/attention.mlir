// One head of self-attention over 32 tokens of width 64:
//   y = x + softmax((x Wq) (x Wk)^T / sqrt(64)) (x Wv) Wo
// Values are f16 and sums are f32. The weights stay outside the compiled module.

module @attention {
  util.global private @query = #stream.parameter.named<"model"::"query"> : tensor<64x64xf16>
  util.global private @key = #stream.parameter.named<"model"::"key"> : tensor<64x64xf16>
  util.global private @value = #stream.parameter.named<"model"::"value"> : tensor<64x64xf16>
  util.global private @output = #stream.parameter.named<"model"::"output"> : tensor<64x64xf16>

  func.func private @project(%x: tensor<32x64xf16>, %weight: tensor<64x64xf16>) -> tensor<32x64xf16> {
    %zero = arith.constant dense<0.0> : tensor<32x64xf32>
    %sum = linalg.matmul ins(%x, %weight : tensor<32x64xf16>, tensor<64x64xf16>)
        outs(%zero : tensor<32x64xf32>) -> tensor<32x64xf32>
    %half = arith.truncf %sum : tensor<32x64xf32> to tensor<32x64xf16>
    return %half : tensor<32x64xf16>
  }

  func.func @main(%x: tensor<32x64xf16>) -> tensor<32x64xf16> {
    %wq = util.global.load @query : tensor<64x64xf16>
    %wk = util.global.load @key : tensor<64x64xf16>
    %wv = util.global.load @value : tensor<64x64xf16>
    %wo = util.global.load @output : tensor<64x64xf16>
    %q = call @project(%x, %wq) : (tensor<32x64xf16>, tensor<64x64xf16>) -> tensor<32x64xf16>
    %k = call @project(%x, %wk) : (tensor<32x64xf16>, tensor<64x64xf16>) -> tensor<32x64xf16>
    %v = call @project(%x, %wv) : (tensor<32x64xf16>, tensor<64x64xf16>) -> tensor<32x64xf16>

    %empty = tensor.empty() : tensor<64x32xf16>
    %kt = linalg.transpose ins(%k : tensor<32x64xf16>) outs(%empty : tensor<64x32xf16>) permutation = [1, 0]
    %zero = arith.constant dense<0.0> : tensor<32x32xf32>
    %dots = linalg.matmul ins(%q, %kt : tensor<32x64xf16>, tensor<64x32xf16>)
        outs(%zero : tensor<32x32xf32>) -> tensor<32x32xf32>
    %scale = arith.constant dense<0.125> : tensor<32x32xf32>
    %scores = arith.mulf %dots, %scale : tensor<32x32xf32>
    %soft = linalg.softmax dimension(1) ins(%scores : tensor<32x32xf32>)
        outs(%zero : tensor<32x32xf32>) -> tensor<32x32xf32>
    %shares = arith.truncf %soft : tensor<32x32xf32> to tensor<32x32xf16>

    %start = arith.constant dense<0.0> : tensor<32x64xf32>
    %sum = linalg.matmul ins(%shares, %v : tensor<32x32xf16>, tensor<32x64xf16>)
        outs(%start : tensor<32x64xf32>) -> tensor<32x64xf32>
    %mixed = arith.truncf %sum : tensor<32x64xf32> to tensor<32x64xf16>
    %projected = call @project(%mixed, %wo) : (tensor<32x64xf16>, tensor<64x64xf16>) -> tensor<32x64xf16>
    %y = arith.addf %x, %projected : tensor<32x64xf16>
    return %y : tensor<32x64xf16>
  }
}
