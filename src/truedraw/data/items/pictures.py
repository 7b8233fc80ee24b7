from truedraw.data.pictures import data_uri, open_image

__all__ = ["data_uri", "open_image"]
