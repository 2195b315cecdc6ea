format: 1
name: default
problem: grid
bayes_error: [0.1, 0.3]
cells: [4, 4]
classes: 2
empty_cells: 0
layout_seed: 0
irrelevant_features: 0
label_noise: 0.0
replicates: 1
train_size: 60
val_size: 40
test_size: 50
shared_test: false
seed: 0
hidden_units: 2:50
hidden_layers: 1
trials: 10
epochs: 3000
checkpoints: 20
activation: sigmoid
loss: cross_entropy
init_scale: glorot
optimizer: adam
learning_rate: 0.02
momentum: 0.9
weight_decay: 0.0
batch_size: full
strategies: [size, duration, joint]
