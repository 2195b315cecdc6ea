# Brad, Mihu and Breazu, §2 to §4. The paper gives no learning rate or batch size: ours stand in.
name: brad
problem: waveform
replicates: 10
train_size: 300
shared_test: true
hidden_units: [0, 5, 10, 15, 35, 60]
epochs: 1000
checkpoints: {every: 50, at: [1, 2, 5, 10, 25]}
activation: tanh
loss: squared_error
init_scale: [1, 0.01]
optimizer: sgd
learning_rate: 0.05
batch_size: 10
