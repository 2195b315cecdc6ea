# The default study, with weight decay as a third way to keep the largest network from overfitting.
name: rivals
strategies: [size, duration, decay]
