"""Tune a network's size, or take a large one and tune how long it trains?"""
