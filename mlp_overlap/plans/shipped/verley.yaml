# Verley and Asselin de Beauville, §4: 4 overlaps × 40 samples × 4 widths × 5 checkpoints.
# The paper gives the largest width and the sample size. The other values are our choice.
name: verley
hidden_units: [5, 10, 20, 50]
epochs: 5000
checkpoints: {every: 1000}
loss: squared_error
init_scale: 1
optimizer: momentum
learning_rate: 2
