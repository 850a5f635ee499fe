"""Users' images, masks, arrays, tracks and video, in and out."""
