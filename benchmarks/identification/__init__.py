"""How well the model is identified: python -m benchmarks.identification --help"""
