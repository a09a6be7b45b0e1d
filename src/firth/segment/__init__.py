"""Finding the words of Chinese, Japanese and other scripts without spaces."""
