# A few seconds of training, on samples small enough to be overlearnt in that time.
name: quick
bayes_error: [0.1, 0.3]
replicates: 20
train_size: 200
val_size: 200
test_size: 2000
hidden_units: [2, 5, 12, 30]
epochs: 1500
checkpoints: 12
