// A decoder in the shape of Llama, small enough to read: 16 tokens, 32 wide, one head, two layers.
// Each layer is RMS norm, causal attention with rotary positions, RMS norm and a SwiGLU. The weights are random.
!hidden = tensor<16x32xf32>
!scores = tensor<16x16xf32>
!square = tensor<32x32xf16>
!gain = tensor<32xf16>
#each = affine_map<(i, j) -> (i, j)>
#row = affine_map<(i, j) -> (i)>
#column = affine_map<(i, j) -> (j)>
#left = affine_map<(i, j, k) -> (i, k)>
#right = affine_map<(i, j, k) -> (j, k)>
#result = affine_map<(i, j, k) -> (i, j)>

module @decoder {
  util.global private @embedding = #flow.parameter.named<"model"::"embedding"> : !square
  util.global private @norm = #flow.parameter.named<"model"::"norm"> : !gain
  util.global private @layers.0.attention_norm = #flow.parameter.named<"model"::"layers.0.attention_norm"> : !gain
  util.global private @layers.0.query = #flow.parameter.named<"model"::"layers.0.query"> : !square
  util.global private @layers.0.key = #flow.parameter.named<"model"::"layers.0.key"> : !square
  util.global private @layers.0.value = #flow.parameter.named<"model"::"layers.0.value"> : !square
  util.global private @layers.0.output = #flow.parameter.named<"model"::"layers.0.output"> : !square
  util.global private @layers.0.mlp_norm = #flow.parameter.named<"model"::"layers.0.mlp_norm"> : !gain
  util.global private @layers.0.gate = #flow.parameter.named<"model"::"layers.0.gate"> : !square
  util.global private @layers.0.up = #flow.parameter.named<"model"::"layers.0.up"> : !square
  util.global private @layers.0.down = #flow.parameter.named<"model"::"layers.0.down"> : !square
  util.global private @layers.1.attention_norm = #flow.parameter.named<"model"::"layers.1.attention_norm"> : !gain
  util.global private @layers.1.query = #flow.parameter.named<"model"::"layers.1.query"> : !square
  util.global private @layers.1.key = #flow.parameter.named<"model"::"layers.1.key"> : !square
  util.global private @layers.1.value = #flow.parameter.named<"model"::"layers.1.value"> : !square
  util.global private @layers.1.output = #flow.parameter.named<"model"::"layers.1.output"> : !square
  util.global private @layers.1.mlp_norm = #flow.parameter.named<"model"::"layers.1.mlp_norm"> : !gain
  util.global private @layers.1.gate = #flow.parameter.named<"model"::"layers.1.gate"> : !square
  util.global private @layers.1.up = #flow.parameter.named<"model"::"layers.1.up"> : !square
  util.global private @layers.1.down = #flow.parameter.named<"model"::"layers.1.down"> : !square

  // x times the transpose of w: f16 operands, summed in f32.
  func.func private @project(%x: !hidden, %w: !square) -> !hidden {
    %half = arith.truncf %x : !hidden to tensor<16x32xf16>
    %zeros = arith.constant dense<0.0> : !hidden
    %y = linalg.generic {indexing_maps = [#left, #right, #result], iterator_types = ["parallel", "parallel", "reduction"]}
        ins(%half, %w : tensor<16x32xf16>, !square) outs(%zeros : !hidden) {
    ^bb0(%a: f16, %b: f16, %sum: f32):
      %wide_a = arith.extf %a : f16 to f32
      %wide_b = arith.extf %b : f16 to f32
      %product = arith.mulf %wide_a, %wide_b : f32
      %next = arith.addf %sum, %product : f32
      linalg.yield %next : f32
    } -> !hidden
    return %y : !hidden
  }

  func.func private @rms_norm(%x: !hidden, %gain: !gain) -> !hidden {
    %width = arith.constant 32.0 : f32
    %epsilon = arith.constant 1.0e-5 : f32
    %zeros = arith.constant dense<0.0> : tensor<16xf32>
    %squares = linalg.generic {indexing_maps = [#each, #row], iterator_types = ["parallel", "reduction"]}
        ins(%x : !hidden) outs(%zeros : tensor<16xf32>) {
    ^bb0(%a: f32, %sum: f32):
      %square = arith.mulf %a, %a : f32
      %next = arith.addf %sum, %square : f32
      linalg.yield %next : f32
    } -> tensor<16xf32>
    %empty = tensor.empty() : !hidden
    %y = linalg.generic {indexing_maps = [#each, #row, #column, #each], iterator_types = ["parallel", "parallel"]}
        ins(%x, %squares, %gain : !hidden, tensor<16xf32>, !gain) outs(%empty : !hidden) {
    ^bb0(%a: f32, %sum: f32, %g: f16, %unused: f32):
      %mean = arith.divf %sum, %width : f32
      %positive = arith.addf %mean, %epsilon : f32
      %scale = math.rsqrt %positive : f32
      %wide_g = arith.extf %g : f16 to f32
      %scaled = arith.mulf %a, %scale : f32
      %gained = arith.mulf %scaled, %wide_g : f32
      linalg.yield %gained : f32
    } -> !hidden
    return %y : !hidden
  }

  // Turns the pair of columns (j, j + 16) of row i by the angle i / 10000^(j / 16).
  func.func private @rotate(%x: !hidden) -> !hidden {
    %half = arith.constant 16 : index
    %decay = arith.constant -0.575646273 : f32
    %empty = tensor.empty() : !hidden
    %y = linalg.generic {indexing_maps = [#each, #each], iterator_types = ["parallel", "parallel"]}
        ins(%x : !hidden) outs(%empty : !hidden) {
    ^bb0(%a: f32, %unused: f32):
      %i = linalg.index 0 : index
      %j = linalg.index 1 : index
      %pair = arith.remui %j, %half : index
      %other_j = arith.xori %j, %half : index
      %other = tensor.extract %x[%i, %other_j] : !hidden
      %negated = arith.negf %other : f32
      %first = arith.cmpi ult, %j, %half : index
      %b = arith.select %first, %negated, %other : f32
      %i_integer = arith.index_cast %i : index to i32
      %pair_integer = arith.index_cast %pair : index to i32
      %position = arith.sitofp %i_integer : i32 to f32
      %pair_real = arith.sitofp %pair_integer : i32 to f32
      %exponent = arith.mulf %pair_real, %decay : f32
      %frequency = math.exp %exponent : f32
      %angle = arith.mulf %position, %frequency : f32
      %cos = math.cos %angle : f32
      %sin = math.sin %angle : f32
      %a_part = arith.mulf %a, %cos : f32
      %b_part = arith.mulf %b, %sin : f32
      %turned = arith.addf %a_part, %b_part : f32
      linalg.yield %turned : f32
    } -> !hidden
    return %y : !hidden
  }

  func.func private @attend(%q: !hidden, %k: !hidden, %v: !hidden) -> !hidden {
    %scale = arith.constant 0.176776695 : f32
    %hidden_score = arith.constant -1.0e+9 : f32
    %no_scores = arith.constant dense<0.0> : !scores
    %products = linalg.generic {indexing_maps = [#left, #right, #result], iterator_types = ["parallel", "parallel", "reduction"]}
        ins(%q, %k : !hidden, !hidden) outs(%no_scores : !scores) {
    ^bb0(%a: f32, %b: f32, %sum: f32):
      %product = arith.mulf %a, %b : f32
      %next = arith.addf %sum, %product : f32
      linalg.yield %next : f32
    } -> !scores
    %empty = tensor.empty() : !scores
    %causal = linalg.generic {indexing_maps = [#each, #each], iterator_types = ["parallel", "parallel"]}
        ins(%products : !scores) outs(%empty : !scores) {
    ^bb0(%a: f32, %unused: f32):
      %i = linalg.index 0 : index
      %j = linalg.index 1 : index
      %seen = arith.cmpi ule, %j, %i : index
      %scaled = arith.mulf %a, %scale : f32
      %score = arith.select %seen, %scaled, %hidden_score : f32
      linalg.yield %score : f32
    } -> !scores
    %shares = linalg.softmax dimension(1) ins(%causal : !scores) outs(%empty : !scores) -> !scores
    %zeros = arith.constant dense<0.0> : !hidden
    %y = linalg.matmul ins(%shares, %v : !scores, !hidden) outs(%zeros : !hidden) -> !hidden
    return %y : !hidden
  }

  func.func private @layer(%x: !hidden, %attention_norm: !gain, %query: !square, %key: !square, %value: !square,
      %output: !square, %mlp_norm: !gain, %gate: !square, %up: !square, %down: !square) -> !hidden {
    %normed = call @rms_norm(%x, %attention_norm) : (!hidden, !gain) -> !hidden
    %q = call @project(%normed, %query) : (!hidden, !square) -> !hidden
    %k = call @project(%normed, %key) : (!hidden, !square) -> !hidden
    %v = call @project(%normed, %value) : (!hidden, !square) -> !hidden
    %turned_q = call @rotate(%q) : (!hidden) -> !hidden
    %turned_k = call @rotate(%k) : (!hidden) -> !hidden
    %mixed = call @attend(%turned_q, %turned_k, %v) : (!hidden, !hidden, !hidden) -> !hidden
    %attended = call @project(%mixed, %output) : (!hidden, !square) -> !hidden
    %middle = arith.addf %x, %attended : !hidden

    %renormed = call @rms_norm(%middle, %mlp_norm) : (!hidden, !gain) -> !hidden
    %g = call @project(%renormed, %gate) : (!hidden, !square) -> !hidden
    %u = call @project(%renormed, %up) : (!hidden, !square) -> !hidden
    %ones = arith.constant dense<1.0> : !hidden
    %minus_g = arith.negf %g : !hidden
    %decayed = math.exp %minus_g : !hidden
    %divisor = arith.addf %ones, %decayed : !hidden
    %silu = arith.divf %g, %divisor : !hidden
    %gated = arith.mulf %silu, %u : !hidden
    %fed = call @project(%gated, %down) : (!hidden, !square) -> !hidden
    %y = arith.addf %middle, %fed : !hidden
    return %y : !hidden
  }

  // For each position, the logits of the next of the 32 tokens.
  func.func @prefill(%ids: tensor<16xi32>) -> !hidden {
    %embedding = util.global.load @embedding : !square
    %empty = tensor.empty() : !hidden
    %x0 = linalg.generic {indexing_maps = [#row, #each], iterator_types = ["parallel", "parallel"]}
        ins(%ids : tensor<16xi32>) outs(%empty : !hidden) {
    ^bb0(%id: i32, %unused: f32):
      %token = arith.index_cast %id : i32 to index
      %j = linalg.index 1 : index
      %entry = tensor.extract %embedding[%token, %j] : !square
      %wide = arith.extf %entry : f16 to f32
      linalg.yield %wide : f32
    } -> !hidden

    %attention_norm0 = util.global.load @layers.0.attention_norm : !gain
    %query0 = util.global.load @layers.0.query : !square
    %key0 = util.global.load @layers.0.key : !square
    %value0 = util.global.load @layers.0.value : !square
    %output0 = util.global.load @layers.0.output : !square
    %mlp_norm0 = util.global.load @layers.0.mlp_norm : !gain
    %gate0 = util.global.load @layers.0.gate : !square
    %up0 = util.global.load @layers.0.up : !square
    %down0 = util.global.load @layers.0.down : !square
    %x1 = call @layer(%x0, %attention_norm0, %query0, %key0, %value0, %output0, %mlp_norm0, %gate0, %up0, %down0)
        : (!hidden, !gain, !square, !square, !square, !square, !gain, !square, !square, !square) -> !hidden

    %attention_norm1 = util.global.load @layers.1.attention_norm : !gain
    %query1 = util.global.load @layers.1.query : !square
    %key1 = util.global.load @layers.1.key : !square
    %value1 = util.global.load @layers.1.value : !square
    %output1 = util.global.load @layers.1.output : !square
    %mlp_norm1 = util.global.load @layers.1.mlp_norm : !gain
    %gate1 = util.global.load @layers.1.gate : !square
    %up1 = util.global.load @layers.1.up : !square
    %down1 = util.global.load @layers.1.down : !square
    %x2 = call @layer(%x1, %attention_norm1, %query1, %key1, %value1, %output1, %mlp_norm1, %gate1, %up1, %down1)
        : (!hidden, !gain, !square, !square, !square, !square, !gain, !square, !square, !square) -> !hidden

    %norm = util.global.load @norm : !gain
    %last = call @rms_norm(%x2, %norm) : (!hidden, !gain) -> !hidden
    %logits = call @project(%last, %embedding) : (!hidden, !square) -> !hidden
    return %logits : !hidden
  }
}
