"""Our models as methods of NILMTK's `API`, and NILMTK's data as our houses. Neither imports NILMTK."""

from nilm_tf.integrations.nilmtk.houses import from_building, from_dataset
from nilm_tf.integrations.nilmtk.method import NilmtkMethod

__all__ = ["NilmtkMethod", "from_building", "from_dataset"]
