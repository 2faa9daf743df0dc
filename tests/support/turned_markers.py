"""Motion capture whose object was made with the nose turned."""

from scipy.spatial.transform import Rotation


def turned(sample, degrees):
    attitude = Rotation.from_quat(sample.attitude) * Rotation.from_euler("z", degrees, degrees=True)
    return sample.model_copy(update={"attitude": tuple(attitude.as_quat().tolist())})
