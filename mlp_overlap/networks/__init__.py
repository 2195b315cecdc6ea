"""Networks: their weights, and all the Keras and TensorFlow code that trains them.

`network`, `inputs` and `task` need only NumPy. The others get Keras through `backend`.
"""
