import nibabel
import numpy as np
import pytest

from confregions.errors import InputError
from confregions.io.containers.images.maps import Volume
from confregions.io.options import SampleFiles
from confregions.io.samples import read_samples

INSIDE = np.pad(np.ones((3, 4, 3), dtype=bool), 1)
DATA = np.random.default_rng(0).normal(size=(4, *INSIDE.shape)).astype(np.float32) * INSIDE


def read(*files, keep_partial=False, **options):
    return read_samples(SampleFiles(files, **options), keep_partial=keep_partial)


@pytest.fixture
def save_all(save_image):
    def save_all(data=DATA, pattern="sub-{}_con.nii.gz", numbers=(1, 2, 3, 4), **options):
        return [save_image(volume, pattern.format(i), **options) for i, volume in zip(numbers, data, strict=True)]

    return save_all


@pytest.mark.parametrize("background", [0, np.nan])
def test_backgrounds_are_left_out(save_all, tmp_path, affine, background):
    save_all(np.where(INSIDE, DATA, background))
    samples = read(tmp_path / "sub-*.nii.gz")
    np.testing.assert_array_equal(samples.values, DATA[:, INSIDE])
    assert samples.sample_names == ("sub-1_con", "sub-2_con", "sub-3_con", "sub-4_con")
    assert samples.reading["Left out"].startswith("114 voxels")
    np.testing.assert_array_equal(
        samples.dataset.space.wrap(samples.values[0]).get_fdata(), np.where(INSIDE, DATA[0], np.nan)
    )
    np.testing.assert_array_equal(samples.dataset.space.affine @ [1, 2, 3, 1], [88, -122, -63, 1])


def test_background_in_one_image_is_never_a_value(save_all):
    data = DATA.copy()
    data[2, 1, 1, 1] = 0
    paths = save_all(data)
    assert "1 of them in only some images" in read(*paths).reading["Left out"]
    assert np.argwhere(np.isnan(read(*paths, keep_partial=True).values)).tolist() == [[2, 0]]


def test_a_4d_image_and_a_mask(save_image):
    mask = save_image((DATA[0] > 0).astype(np.uint8), "mask.nii")
    samples = read(save_image(np.moveaxis(DATA, 0, -1), "all.nii.gz"), mask=mask)
    np.testing.assert_array_equal(samples.values, DATA[:, DATA[0] > 0])


def test_scaled_integers_keep_the_zeros_inside(save_all):
    data = DATA.copy()
    data[0, 2, 2, 2] = 0
    samples = read(*save_all(data, dtype=np.int16))
    np.testing.assert_allclose(samples.values, data[:, INSIDE], atol=1e-4)


def test_a_wildcard_may_match_both_halves_of_analyze_pairs(save_all, tmp_path):
    save_all(pattern="con_{}.img", kind=nibabel.AnalyzeImage)
    np.testing.assert_array_equal(read(tmp_path / "con_*").values, DATA[:, INSIDE])


@pytest.mark.parametrize("culprit", ["sub-1_con.nii.gz", "sub-3_con.nii.gz", "mask.nii"])
@pytest.mark.parametrize("shifted", [True, False])
def test_another_grid_is_refused_before_any_data_is_read(save_all, save_image, affine, monkeypatch, culprit, shifted):
    paths, mask = save_all(), save_image(INSIDE.astype(np.uint8), "mask.nii")
    moved = affine.copy()
    moved[0, 3] += 10 * shifted
    save_image(DATA[0] if shifted else DATA[0, 1:], culprit, moved)
    monkeypatch.delattr(Volume, "stored")
    with pytest.raises(
        InputError, match=f"{culprit} " + ("is not in the same space.*10 mm" if shifted else "has shape")
    ):
        read(*paths, mask=mask)


def test_minus_pairs_by_file_name(save_all):
    first, second = save_all(pattern="post/sub-{}.nii"), save_all(3 * DATA, "pre/sub-{}_base.nii")
    samples = read(*first, minus=tuple(reversed(second)))
    np.testing.assert_allclose(samples.values, -2 * DATA[:, INSIDE], rtol=1e-6)
    assert samples.reading["Data"].endswith("paired by file name (sub-1.nii with sub-1_base.nii)")


def test_sets_with_other_subjects_do_not_pair(save_all):
    first = save_all()
    with pytest.raises(InputError, match=r"belongs to 'sub-3_con.nii.gz'"):
        read(*first, minus=tuple(save_all(pattern="pre-{}.nii", numbers=(1, 2, 4, 5))), match_by="position")
    renumbered = tuple(save_all(2 * DATA, "scan{}.nii", (5, 6, 7, 8)))
    with pytest.raises(InputError, match="--match-by position"):
        read(*first, minus=renumbered)
    np.testing.assert_array_equal(read(*first, minus=renumbered, match_by="position").values, -DATA[:, INSIDE])
    with pytest.raises(InputError, match="4 images, but 3 after --minus"):
        read(*first, minus=renumbered[:3])


def test_the_design_goes_by_file_name_or_folder(save_all, save):
    design = save("file,x\n" + "".join(f"s{i}/con.nii,{i}.5\n" for i in (4, 3, 2, 1)))
    assert read(*save_all(pattern="s{}/con.nii"), design=design).design_table.numbers("x").tolist() == [
        1.5,
        2.5,
        3.5,
        4.5,
    ]


def test_wildcard_order_is_not_trusted_for_unpadded_numbers(save_all, save, tmp_path):
    paths, design = save_all(numbers=(1, 2, 9, 10)), save("x\n0.5\n1.5\n2.5\n3.5\n")
    with pytest.raises(InputError, match="sub-10_con comes before"):
        read(tmp_path / "sub-*", design=design, match_by="position")
    assert len(read(*paths, design=design, match_by="position").design_table) == 4


def test_bad_images_are_named(save_all, save_image, save):
    paths = save_all()
    infinite = np.where(DATA[0] == DATA[0, 1, 2, 3], np.inf, DATA[0])
    for extra, message in [
        (paths[0], "sub-1_con.nii.gz is given twice"),
        (save_image(INSIDE.astype(np.uint8), "mask.nii"), r"mask.nii holds only zeros and ones"),
        (save_image(infinite, "inf.nii"), r"inf.nii: voxel \(1, 2, 3\) is infinite"),
        (save_image(0 * DATA[0], "blank.nii"), "blank.nii is empty"),
        (save(paths[0].read_bytes()[:-40], "cut.nii.gz"), "cut.nii.gz can't be read"),
        (save_image(np.moveaxis(DATA, 0, -1), "series.nii"), "series.nii has shape"),
    ]:
        with pytest.raises(InputError, match=message):
            read(*paths, extra)


def test_real_images(real_data):
    folder = real_data / "emotion-fmri"
    samples = read(folder / "sub-*.nii.gz", design=folder / "behavioral.tsv", match_by="position")
    np.testing.assert_array_equal(samples.dataset.space.mask, nibabel.load(folder / "mask.nii.gz").get_fdata() > 0)
    assert samples.values.shape == (30, 75_919)
    assert samples.design_table.numbers("Y_Reappraisal_Success")[0] == 0.5518
