"""Worked examples from Xiao and Zhu's "Words and Word Vectors" and TTIC 31190 (2023)."""

FRUIT = [
    "A berry is a small, pulpy, and often edible fruit.",
    "In botanical terminology, a berry is a simple fruit with seeds and pulp produced from the "
    "ovary of a single flower.",
    'The term "banana" is also used as the common name for the plants that produce the fruit.',
    "Banana seeds are large and hard and spiky and liable to crack teeth.",
    "A banana is an elongated, edible fruit - botanically a berry - produced by several kinds of "
    "large herbaceous flowering plants in the genus Musa.",
]

# The uses of four words in As You Like It, Twelfth Night, Julius Caesar and Henry V.
PLAYS = {
    "battle": [1, 0, 7, 13],
    "good": [114, 80, 62, 89],
    "fool": [36, 58, 1, 4],
    "wit": [20, 15, 2, 3],
}
