add_executable(predict_example predict.c)
target_link_libraries(predict_example PRIVATE mxnet)
