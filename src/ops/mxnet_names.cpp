#include "ops/mxnet_names.h"

namespace ebb {

constexpr std::string_view names = R"(
Activation=_npx_activation:2 BatchNorm=_npx_batch_norm:14 BatchNorm_v1:8 BilinearSampler:3
BlockGrad=_sparse_stop_gradient=stop_gradient:1 CTCLoss=_contrib_CTCLoss=_contrib_ctc_loss=ctc_loss:7
Cast=_npi_cast=_npx_cast=cast:2 Concat=_sparse_concat=concat:* Convolution=_npx_convolution:* Convolution_v1:*
Correlation:8 Crop:* Custom=_npi_Custom:* Deconvolution=_npx_deconvolution:* Dropout=_npx_dropout:*
Embedding=_npx_embedding=_sparse_Embedding:6 Flatten=_npx_batch_flatten=flatten:1
FullyConnected=_npx_fully_connected=_sparse_FullyConnected:6 GridGenerator:3 GroupNorm:6
IdentityAttachKLSparseReg:4 InstanceNorm:4 L2Normalization:3 LRN:5 LayerNorm=_npx_layer_norm:6
LeakyReLU=_npx_leaky_relu:6 LinearRegressionOutput=_sparse_LinearRegressionOutput:3
LogisticRegressionOutput=_sparse_LogisticRegressionOutput:3 MAERegressionOutput=_sparse_MAERegressionOutput:3
MakeLoss:4 Pad=pad:4 Pooling=_npx_pooling:* Pooling_v1:* RNN=_npx_rnn:16 ROIPooling=_npx_roi_pooling:4
Reshape=reshape:* SVMOutput:5 SequenceLast:4 SequenceMask=_npx_sequence_mask:5 SequenceReverse:4
SliceChannel=split:4 SoftmaxActivation:2 SoftmaxOutput=Softmax:10 SpatialTransformer:6
SwapAxis=_npi_swapaxes=swapaxes:3 UpSampling:* _CachedOp:* _CachedOpThreadSafe:* _CrossDeviceCopy:0
_CustomFunction:0 _NDArray:* _Native:* _NoGradient:0 _adamw_update:12 _arange:7 _cond:*
_contrib_AdaptiveAvgPooling2D:* _contrib_BatchNormWithReLU:14 _contrib_BilinearResize2D:8
_contrib_DeformableConvolution:* _contrib_DeformablePSROIPooling:11 _contrib_ModulatedDeformableConvolution:*
_contrib_MultiBoxDetection=_npx_multibox_detection:10 _contrib_MultiBoxPrior=_npx_multibox_prior:6
_contrib_MultiBoxTarget=_npx_multibox_target:9 _contrib_MultiProposal:12 _contrib_PSROIPooling:6
_contrib_Proposal:12 _contrib_ROIAlign:7 _contrib_RROIAlign:5 _contrib_SparseEmbedding:6
_contrib_SyncBatchNorm:12 _contrib_allclose:5 _contrib_arange_like=_npx_arange_like:6
_contrib_bipartite_matching:4 _contrib_boolean_mask=_npi_boolean_mask:3 _contrib_box_decode:8
_contrib_box_encode:6 _contrib_box_iou:3 _contrib_box_nms=_contrib_box_non_maximum_suppression:11
_contrib_calibrate_entropy:3 _contrib_count_sketch:5 _contrib_dequantize:4 _contrib_dgl_adjacency:1
_contrib_dgl_csr_neighbor_non_uniform_sample:* _contrib_dgl_csr_neighbor_uniform_sample:*
_contrib_dgl_graph_compact:* _contrib_dgl_subgraph:* _contrib_div_sqrt_dim:1 _contrib_edge_id:3 _contrib_fft:2
_contrib_getnnz:2 _contrib_gradientmultiplier:3 _contrib_group_adagrad_update:7 _contrib_hawkesll:8
_contrib_ifft:2 _contrib_index_array:2 _contrib_index_copy:3 _contrib_interleaved_matmul_encdec_qk:3
_contrib_interleaved_matmul_encdec_valatt:3 _contrib_interleaved_matmul_selfatt_qk:2
_contrib_interleaved_matmul_selfatt_valatt:3 _contrib_quadratic:4 _contrib_quantize:4 _contrib_quantize_asym:3
_contrib_quantize_v2:4 _contrib_quantized_act:4 _contrib_quantized_batch_norm:16 _contrib_quantized_concat:*
_contrib_quantized_conv:* _contrib_quantized_elemwise_add:8 _contrib_quantized_elemwise_mul:9
_contrib_quantized_embedding:8 _contrib_quantized_flatten:3 _contrib_quantized_fully_connected:12
_contrib_quantized_pooling:* _contrib_quantized_rnn:17 _contrib_requantize:6
_contrib_round_ste=_sparse__contrib_round_ste:1 _contrib_sign_ste=_sparse__contrib_sign_ste:1 _copy=identity:1
_copyto=_npi_copyto:1 _cvcopyMakeBorder:* _cvimdecode=_npi_cvimdecode:3 _cvimread=_npi_cvimread:3
_cvimresize=_npi_cvimresize:4 _div_scalar=_DivScalar:3 _equal=_Equal:2 _equal_scalar=_EqualScalar:3 _eye:5
_foreach:* _full=_npi_full:4 _grad_add:2 _greater=_Greater:2 _greater_equal=_Greater_Equal:2
_greater_equal_scalar=_GreaterEqualScalar:3 _greater_scalar=_GreaterScalar:3 _histogram=_npi_histogram:4
_hypot=_Hypot:2 _hypot_scalar=_HypotScalar=_npi_hypot_scalar:3 _identity_with_attr_like_rhs:2
_image_adjust_lighting=_npx__image_adjust_lighting:2 _image_crop=_npx__image_crop:5
_image_flip_left_right=_npx__image_flip_left_right:1 _image_flip_top_bottom=_npx__image_flip_top_bottom:1
_image_normalize=_npx__image_normalize:3 _image_random_brightness=_npx__image_random_brightness:3
_image_random_color_jitter=_npx__image_random_color_jitter:5
_image_random_contrast=_npx__image_random_contrast:3
_image_random_flip_left_right=_npx__image_random_flip_left_right:1
_image_random_flip_top_bottom=_npx__image_random_flip_top_bottom:1 _image_random_hue=_npx__image_random_hue:3
_image_random_lighting=_npx__image_random_lighting:2 _image_random_saturation=_npx__image_random_saturation:3
_image_resize=_npx__image_resize:* _image_to_tensor=_npx__image_to_tensor:1 _imdecode:8 _lesser=_Lesser:2
_lesser_equal=_Lesser_Equal:2 _lesser_equal_scalar=_LesserEqualScalar:3 _lesser_scalar=_LesserScalar:3
_linalg_det=_npi_det=linalg_det:1 _linalg_extractdiag=linalg_extractdiag:2
_linalg_extracttrian=linalg_extracttrian:3 _linalg_gelqf=linalg_gelqf:1 _linalg_gemm=linalg_gemm:8
_linalg_gemm2=linalg_gemm2:6 _linalg_inverse=_npi_inv=linalg_inverse:1 _linalg_makediag=linalg_makediag:2
_linalg_maketrian=linalg_maketrian:3 _linalg_potrf=linalg_potrf:1 _linalg_potri=linalg_potri:1
_linalg_slogdet=_npi_slogdet=linalg_slogdet:1 _linalg_sumlogdiag=linalg_sumlogdiag:1 _linalg_syevd:1
_linalg_syrk=linalg_syrk:3 _linalg_trmm=linalg_trmm:6 _linalg_trsm=linalg_trsm:6 _linspace=_npi_linspace:7
_logical_and=_Logical_And:2 _logical_and_scalar=_LogicalAndScalar:3 _logical_or=_Logical_Or:2
_logical_or_scalar=_LogicalOrScalar:3 _logical_xor=_Logical_Xor:2 _logical_xor_scalar=_LogicalXorScalar:3
_maximum=_Maximum:2 _maximum_scalar=_MaximumScalar=_npi_maximum_scalar:3 _minimum=_Minimum:2
_minimum_scalar=_MinimumScalar=_npi_minimum_scalar:3 _minus_scalar=_MinusScalar:3 _mod=_Mod:2
_mod_scalar=_ModScalar:3 _mp_adamw_update:13 _mul_scalar=_MulScalar:3 _multi_adamw_update:*
_multi_lamb_update:* _multi_mp_adamw_update:* _multi_mp_lamb_update:* _not_equal=_Not_Equal:2
_not_equal_scalar=_NotEqualScalar:3 _np_all:3 _np_any=_np_sometrue:3 _np_atleast_1d:* _np_atleast_2d:*
_np_atleast_3d:* _np_copy:1 _np_cumsum=cumsum:3 _np_diag:2 _np_diagflat:2 _np_diagonal:4 _np_dot:2
_np_max=_np_amax:4 _np_min=_np_amin:4 _np_moveaxis:3 _np_prod=_np_product:5 _np_reshape:3 _np_roll:3
_np_squeeze:2 _np_sum:5 _np_trace:4 _np_transpose:2 _npi_absolute=_npi_abs:1 _npi_add:2 _npi_add_scalar:3
_npi_arange:7 _npi_arccos:1 _npi_arccosh:1 _npi_arcsin:1 _npi_arcsinh:1 _npi_arctan:1 _npi_arctan2:2
_npi_arctan2_scalar:3 _npi_arctanh:1 _npi_argmax:3 _npi_argmin:3 _npi_around:2 _npi_average:5 _npi_bernoulli:7
_npi_bincount:4 _npi_bitwise_and:2 _npi_bitwise_and_scalar:3 _npi_bitwise_not:1 _npi_bitwise_or:2
_npi_bitwise_or_scalar:3 _npi_bitwise_xor:2 _npi_bitwise_xor_scalar:3 _npi_blackman:3
_npi_boolean_mask_assign_scalar:4 _npi_boolean_mask_assign_tensor:4 _npi_broadcast_to:* _npi_cbrt:1
_npi_ceil:1 _npi_choice:7 _npi_cholesky:1 _npi_column_stack:* _npi_concatenate:* _npi_copysign:2
_npi_copysign_scalar:3 _npi_cos:1 _npi_cosh:1 _npi_degrees:1 _npi_delete:7 _npi_diag_indices_from:1
_npi_diff:3 _npi_dsplit:5 _npi_dstack:* _npi_ediff1d:7 _npi_eig:1 _npi_eigh:2 _npi_eigvals:1 _npi_eigvalsh:2
_npi_einsum:* _npi_equal:2 _npi_equal_scalar:3 _npi_exp:1 _npi_expm1:1 _npi_exponential:4 _npi_eye:5
_npi_fix:1 _npi_flip:2 _npi_floor:1 _npi_full_like:4 _npi_gamma:7 _npi_greater:2 _npi_greater_equal:2
_npi_greater_equal_scalar:3 _npi_greater_scalar:3 _npi_gumbel:6 _npi_hamming:3 _npi_hanning:3 _npi_hsplit:5
_npi_hstack:* _npi_hypot:2 _npi_identity:* _npi_indices:3 _npi_insert_scalar:8 _npi_insert_slice:8
_npi_insert_tensor:9 _npi_isfinite:1 _npi_isinf:1 _npi_isnan:1 _npi_isneginf:1 _npi_isposinf:1 _npi_lcm:2
_npi_lcm_scalar:3 _npi_ldexp:2 _npi_ldexp_scalar:3 _npi_less:2 _npi_less_equal:2 _npi_less_equal_scalar:3
_npi_less_scalar:3 _npi_log:1 _npi_log10:1 _npi_log1p:1 _npi_log2:1 _npi_logical_not:1 _npi_logistic:6
_npi_logspace:7 _npi_matmul:2 _npi_mean:5 _npi_mod:2 _npi_mod_scalar:3 _npi_multinomial:4 _npi_multiply:2
_npi_multiply_scalar:3 _npi_nan_to_num:5 _npi_negative:1 _npi_norm:1 _npi_normal:7 _npi_normal_n:7
_npi_not_equal:2 _npi_not_equal_scalar:3 _npi_ones:* _npi_pad:5 _npi_pareto:4 _npi_percentile:6 _npi_pinv:3
_npi_pinv_scalar_rcond:3 _npi_polyval:2 _npi_power:2 _npi_power_scalar:3 _npi_powerd:3 _npi_radians:1
_npi_rarctan2_scalar:3 _npi_rayleigh:4 _npi_rcopysign_scalar:3 _npi_reciprocal:1 _npi_rint:1
_npi_rldexp_scalar:3 _npi_rmod_scalar:3 _npi_rot90:3 _npi_rpower_scalar:3 _npi_rsubtract_scalar:3
_npi_rtrue_divide_scalar:3 _npi_share_memory:2 _npi_sign:1 _npi_sin:1 _npi_sinh:1 _npi_solve:2 _npi_sqrt:1
_npi_square:1 _npi_stack:* _npi_std:5 _npi_subtract:2 _npi_subtract_scalar:3 _npi_svd:1 _npi_tan:1 _npi_tanh:1
_npi_tensordot:4 _npi_tensordot_int_axes:3 _npi_tensorinv:2 _npi_tensorsolve:* _npi_tril:2 _npi_true_divide:2
_npi_true_divide_scalar:3 _npi_trunc:1 _npi_uniform:7 _npi_uniform_n:7 _npi_unique:5 _npi_var:5 _npi_vstack:*
_npi_weibull:4 _npi_where:3 _npi_where_lscalar:3 _npi_where_rscalar:3 _npi_where_scalar2:3 _npi_zeros:*
_npx_constraint_check:2 _npx_nonzero=_npi_nonzero:1 _npx_relu:1 _npx_reshape=_npi_reshape:4 _npx_sigmoid:1
_onehot_encode:2 _ones:* _plus_scalar=_PlusScalar:3 _power=_Power:2 _power_scalar=_PowerScalar:3
_random_exponential=random_exponential:4 _random_exponential_like:2 _random_gamma=random_gamma:5
_random_gamma_like:3 _random_generalized_negative_binomial=random_generalized_negative_binomial:5
_random_generalized_negative_binomial_like:3 _random_negative_binomial=random_negative_binomial:5
_random_negative_binomial_like:3 _random_normal=normal=random_normal:5 _random_normal_like:3
_random_pdf_dirichlet=random_pdf_dirichlet:3 _random_pdf_exponential=random_pdf_exponential:3
_random_pdf_gamma=random_pdf_gamma:4
_random_pdf_generalized_negative_binomial=random_pdf_generalized_negative_binomial:4
_random_pdf_negative_binomial=random_pdf_negative_binomial:4 _random_pdf_normal=random_pdf_normal:4
_random_pdf_poisson=random_pdf_poisson:3 _random_pdf_uniform=random_pdf_uniform:4
_random_poisson=random_poisson:4 _random_poisson_like:2 _random_randint=_npi_random_randint=random_randint:5
_random_uniform=random_uniform=uniform:5 _random_uniform_like:3 _ravel_multi_index=ravel_multi_index:2
_rdiv_scalar=_RDivScalar:3 _rminus_scalar=_RMinusScalar:3 _rmod_scalar=_RModScalar:3
_rnn_param_concat=_npi_rnn_param_concat:* _rpower_scalar=_RPowerScalar:3
_sample_exponential=sample_exponential:* _sample_gamma=sample_gamma:*
_sample_generalized_negative_binomial=sample_generalized_negative_binomial:*
_sample_multinomial=sample_multinomial:* _sample_negative_binomial=sample_negative_binomial:*
_sample_normal=sample_normal:* _sample_poisson=sample_poisson:* _sample_uniform=sample_uniform:*
_sample_unique_zipfian:2 _scatter_elemwise_div:2 _scatter_minus_scalar:3 _scatter_plus_scalar:3
_scatter_set_nd=_npi_scatter_set_nd:4 _set_value:1 _sg_mkldnn_conv:0 _sg_mkldnn_fully_connected:0
_sg_mkldnn_selfatt_qk:6 _sg_mkldnn_selfatt_valatt:7 _shuffle=_npi_shuffle=shuffle:1
_slice_assign=_crop_assign=_npi_slice_assign:*
_slice_assign_scalar=_crop_assign_scalar=_npi_slice_assign_scalar:* _sparse_adagrad_update:8 _sparse_retain:2
_split_v2=_npi_split:5 _square_sum:4 _unravel_index=unravel_index:2 _while_loop:* _zeros:*
_zeros_without_dtype:3 abs=_sparse_abs:1 adam_update=_sparse_adam_update:12
add_n=ElementWiseSum=_sparse_ElementWiseSum=_sparse_add_n:* all_finite:2 amp_cast:2 amp_multicast:*
arccos=_sparse_arccos:1 arccosh=_sparse_arccosh:1 arcsin=_sparse_arcsin:1 arcsinh=_sparse_arcsinh:1
arctan=_sparse_arctan:1 arctanh=_sparse_arctanh:1 argmax:3 argmax_channel:1 argmin:3 argsort=_npi_argsort:4
batch_dot=_npx_batch_dot:5 batch_take:2
broadcast_add=_sparse_broadcast_add=_sparse_broadcast_plus=broadcast_plus:2 broadcast_axis=broadcast_axes:*
broadcast_div=_sparse_broadcast_div:2 broadcast_equal:2 broadcast_greater:2 broadcast_greater_equal:2
broadcast_hypot:2 broadcast_lesser:2 broadcast_lesser_equal:2 broadcast_like:4 broadcast_logical_and:2
broadcast_logical_or:2 broadcast_logical_xor:2 broadcast_maximum=_npi_maximum:2
broadcast_minimum=_npi_minimum:2 broadcast_mod:2 broadcast_mul=_sparse_broadcast_mul:2 broadcast_not_equal:2
broadcast_power:2 broadcast_sub=_sparse_broadcast_minus=_sparse_broadcast_sub=broadcast_minus:2 broadcast_to:*
cast_storage=_sparse_cast_storage:2 cbrt=_sparse_cbrt:1 ceil=_sparse_ceil:1 clip=_npi_clip=_sparse_clip:3
col2im:* cos=_sparse_cos:1 cosh=_sparse_cosh:1 degrees=_sparse_degrees:1 depth_to_space:2 diag:4
dot=_sparse_dot:5 elemwise_add=_Plus=_add=_plus=_sparse_elemwise_add:2
elemwise_div=_Div=_div=_sparse_elemwise_div:2 elemwise_mul=_Mul=_mul=_sparse_elemwise_mul:2
elemwise_sub=_Minus=_minus=_sparse_elemwise_sub=_sub:2 erf=_npx_erf:1 erfinv=_npx_erfinv:1 exp=_sparse_exp:1
expand_dims=_npi_expand_dims:2 expm1=_sparse_expm1:1 fill_element_0index:3 fix=_sparse_fix:1
floor=_sparse_floor:1 ftml_update:13 ftrl_update=_sparse_ftrl_update:10 gamma=_npx_gamma=_sparse_gamma:1
gammaln=_npx_gammaln=_sparse_gammaln:1 gather_nd=_npi_gather_nd=_npx_gather_nd:2 hard_sigmoid:3 im2col:*
khatri_rao:* lamb_update_phase1:12 lamb_update_phase2:7 log=_sparse_log:1 log10=_sparse_log10:1
log1p=_sparse_log1p:1 log2=_sparse_log2:1 log_softmax=_npx_log_softmax:5 logical_not:1
make_loss=_sparse_make_loss:1 max=max_axis:4 mean=_sparse_mean:4 min=min_axis:4 moments:3
mp_lamb_update_phase1:13 mp_lamb_update_phase2:8 mp_nag_mom_update:9 mp_sgd_mom_update:10 mp_sgd_update:8
multi_all_finite:* multi_lars:7 multi_mp_sgd_mom_update:* multi_mp_sgd_update:* multi_sgd_mom_update:*
multi_sgd_update:* multi_sum_sq:* nag_mom_update:8 nanprod:4 nansum:4 negative=_sparse_negative:1
norm=_sparse_norm:5 one_hot=_npx_one_hot:5 ones_like:1 pick=_npx_pick=choose_element_0index:5
preloaded_multi_mp_sgd_mom_update:* preloaded_multi_mp_sgd_update:* preloaded_multi_sgd_mom_update:*
preloaded_multi_sgd_update:* prod:4 radians=_sparse_radians:1 rcbrt:1 reciprocal:1 relu=_sparse_relu:1
repeat=_np_repeat:3 reset_arrays:* reshape_like=_npx_reshape_like:6 reverse=flip:2 rint=_sparse_rint:1
rmsprop_update:10 rmspropalex_update:13 round=_sparse_round:1 rsqrt=_sparse_rsqrt:1 scatter_nd:3
sgd_mom_update=_sparse_sgd_mom_update:9 sgd_update=_sparse_sgd_update:7 shape_array=_npx_shape_array:1
sigmoid=_sparse_sigmoid:1 sign=_sparse_sign:1 signsgd_update:6 signum_update:9 sin=_sparse_sin:1
sinh=_sparse_sinh:1 size_array:1 slice=_npi_slice=_npx_slice=_sparse_slice=crop:* slice_axis:4 slice_like:*
smooth_l1=_npx_smooth_l1:2 softmax=_npx_softmax:6 softmax_cross_entropy:2 softmin:5 softsign:1
sort=_npi_sort:3 space_to_depth:2 sqrt=_sparse_sqrt:1 square=_sparse_square:1 squeeze:2 stack:*
sum=_sparse_sum=sum_axis:4 take=_npi_take:4 tan=_sparse_tan:1 tanh=_sparse_tanh:1 tile=_npi_tile:2
topk=_npx_topk:6 transpose:* trunc=_sparse_trunc:1 where=_sparse_where:3 zeros_like=_sparse_zeros_like:1
)";

std::string_view mxnet_operator_names() { return names; }

}  // namespace ebb
