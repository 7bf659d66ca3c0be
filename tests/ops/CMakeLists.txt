tilewire_test(ops tilewire_cpu tilewire_in_process opencv::core opencv::imgproc opencv::calib3d opencv::features2d opencv::video hwy::hwy)
