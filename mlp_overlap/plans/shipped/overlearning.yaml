# Verley and Asselin de Beauville, figure 1: 20 hidden units on ever larger samples.
# The narrower networks give the strategy `size` something to choose from.
name: overlearning
bayes_error: 0.2
train_size: [50, 100, 250, 500]
hidden_units: [2, 5, 10, 20]
checkpoints: 30
