format: 1
name: kind
problem: table
irrelevant_features: 0
label_noise: 0.0
replicates: 3
train_size: 55
val_size: 19
test_size: 22
shared_test: false
seed: 0
hidden_units: [2, 4]
hidden_layers: 2
trials: 6
epochs: 40
checkpoints: 3
activation: relu
loss: cross_entropy
init_scale: glorot
optimizer: adam
learning_rate: 0.006
momentum: 0.9
weight_decay: 0.15
batch_size: 64
strategies: [size, duration, joint]
metric: log_loss
