# Verley and Asselin de Beauville, §4: 4 overlaps × 40 samples × 4 widths × 5 checkpoints.
# The paper gives the largest width and the sample size. The other values are our choice.
# The recipe was set by training loss alone: it levels off at 5 units, and few networks stall.
name: verley
hidden_units: [5, 10, 20, 50]
epochs: 20000
checkpoints: {every: 4000}
loss: squared_error
init_scale: 0.3
optimizer: momentum
learning_rate: 2
