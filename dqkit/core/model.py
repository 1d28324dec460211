"""pydantic's model, of which editors see only what model.pyi shows.

Shown the real one, they make up a constructor from the types that fields keep, in place of the true one,
and offer all of pydantic's methods.
"""

from pydantic import BaseModel

Model = BaseModel
ModelMetaclass = type(BaseModel)
