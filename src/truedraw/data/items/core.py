from truedraw.data.tables.names import find_column

__all__ = ["find_column"]
