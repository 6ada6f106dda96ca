"""RecordIO files, and the CSV, MNIST and ImageRecord iterators."""

import gzip
import struct

import cv2
import mxnet as mx
import numpy as np
import pytest

MAGIC = struct.pack("<I", 0xCED7230A)


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def one_pass(iterator):
    batches = list(iterator)
    iterator.reset()
    data, labels = (
        np.concatenate([getattr(b, part)[0].asnumpy() for b in batches]) for part in ("data", "label")
    )
    return data, labels.tolist(), [batch.pad for batch in batches]


def test_records_that_hold_the_magic_number_come_back_whole(tmp_path):
    records = [b"abcd" + MAGIC + b"e", b"", MAGIC * 2, b"x" + MAGIC]
    writer = mx.recordio.MXIndexedRecordIO("a.idx", "a.rec", "w")
    for key, record in enumerate(records):
        writer.write_idx(key, record)
    writer.close()
    pieces = (
        MAGIC + struct.pack("<I", 1 << 29 | 4) + b"abcd" + MAGIC + struct.pack("<I", 3 << 29 | 1) + b"e\0\0\0"
    )
    assert (tmp_path / "a.rec").read_bytes().startswith(pieces)
    reader = mx.recordio.MXIndexedRecordIO("a.idx", "a.rec", "r")
    assert list(iter(reader.read, None)) == records
    assert reader.read_idx(2) == records[2]


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        (MAGIC + b"\1", "truncated"),
        (MAGIC + struct.pack("<I", 2**29 - 1) + b"abcd", "truncated"),
        (MAGIC + struct.pack("<I", 1 << 29), "truncated"),
        (b"0\t1\tcat.jpg\n", "not a RecordIO file"),
    ],
)
def test_a_damaged_record_is_reported(tmp_path, contents, cause):
    (tmp_path / "a.rec").write_bytes(contents)
    with pytest.raises(mx.MXNetError, match=f"'a.rec'.*{cause}"):
        mx.recordio.MXRecordIO("a.rec", "r").read()


def test_a_record_that_does_not_fit_leaves_no_part_of_itself(run_python):
    run_python(
        """
        import resource
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))
        writer = mxnet.recordio.MXRecordIO("a.rec", "w")
        writer.write(b"first")
        try:
            writer.write(bytes(200))
        except mxnet.MXNetError:
            writer.write(b"second")
        """
    )
    assert list(iter(mx.recordio.MXRecordIO("a.rec", "r").read, None)) == [b"first", b"second"]


def csv_rows(tmp_path, contents, **options):
    (tmp_path / "a.csv").write_bytes(contents)
    return one_pass(mx.io.CSVIter(data_csv="a.csv", data_shape=(2,), batch_size=1, **options))[0].tolist()


@pytest.mark.parametrize(
    "contents",
    [
        b"1.5,-2\n3,4e0\n",
        b"\xef\xbb\xbf1.5,-2\r\n3,4",
        b"1.5,-2\r3,4\r",
        "1.5\t\u22122\r\n3\t4\r\n".encode("utf-16"),
        b"Sales 2024;\n\nx;y\n1,5;-2\n;\n3;+4\n",
        b'"x","y"\n"1.5", "-2",\n# a note\n3,4,\n',
        b"  1.5   -2\n  3   4\n",
        gzip.compress(b"1.5,-2\n", mtime=0) + gzip.compress(b"3,4\n", mtime=0),
    ],
)
def test_csv_is_read_as_people_save_it(tmp_path, contents):
    assert csv_rows(tmp_path, contents) == [[1.5, -2], [3, 4]]


def test_csv_lines_may_straddle_the_buffer(tmp_path):
    rows = [[i, -i] for i in range(40)]
    assert csv_rows(tmp_path, b"".join(b"%d,%4091d\r\n" % tuple(row) for row in rows)) == rows


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        (b"1,2\n3,x\n", "line 2, column 2: 'x' is not a number"),
        (b"1,x\n3,4\n", "line 1, column 2: 'x' is not a number"),
        (b"1,2\n,4\n", "line 2, column 1: the field is empty"),
        (b"1,2\n#N/A,4\n", "line 2, column 1: '#N/A' is not a number"),
        (b"1,2,3\n", "line 1 has 3 fields"),
        (b'"1,234",2\n', "thousands separator"),
        (b"1,5;2\n1.234;4\n", "line 2.*decimal mark"),
        (b"x,y\n", "0 examples"),
        (gzip.compress(b"1,2\n" * 50, mtime=0)[:-9], "truncated gzip"),
    ],
)
def test_faulty_csv_is_refused_with_its_place(tmp_path, contents, message):
    with pytest.raises(mx.MXNetError, match=message):
        csv_rows(tmp_path, contents)


def test_two_columns_are_not_taken_for_one_with_a_decimal_comma(tmp_path):
    (tmp_path / "a.csv").write_text("1,5\n")
    with pytest.raises(mx.MXNetError, match="line 1 has 2 fields"):
        mx.io.CSVIter(data_csv="a.csv", data_shape=(1,), batch_size=1)


def test_csv_integers_are_exact(tmp_path):
    assert csv_rows(tmp_path, b"9007199254740993,2.0e1\n", dtype="int64") == [[9007199254740993, 20]]
    with pytest.raises(mx.MXNetError, match=r"'2.5' is not a value of type int32"):
        csv_rows(tmp_path, b"1,2.5\n", dtype="int32")


def test_the_last_batch_wraps_or_pads(tmp_path):
    (tmp_path / "a.csv").write_text("0\n1\n2\n3\n4\n")
    options = {"data_csv": "a.csv", "label_csv": "a.csv", "data_shape": (1,), "batch_size": 3}
    wrapping = mx.io.CSVIter(**options)
    assert one_pass(wrapping)[1:] == ([0, 1, 2, 3, 4, 0], [0, 1])
    assert one_pass(wrapping)[1:] == ([1, 2, 3, 4, 0, 1], [0, 2])
    assert one_pass(mx.io.CSVIter(round_batch=False, **options))[1:] == ([0, 1, 2, 3, 4, 2], [0, 1])
    (tmp_path / "b.csv").write_text("0\n1\n")
    with pytest.raises(mx.MXNetError, match="label_csv ends after 2 rows"):
        mx.io.CSVIter(**{**options, "label_csv": "b.csv"})


def test_mnist_is_scaled_split_and_checked(tmp_path):
    images = struct.pack(">4i", 0x803, 7, 1, 2) + bytes(range(14))
    (tmp_path / "images").write_bytes(gzip.compress(images))
    (tmp_path / "labels").write_bytes(struct.pack(">2i", 0x801, 7) + bytes(range(7)))
    options = {"image": "images", "label": "labels", "batch_size": 2}
    data, labels, _ = one_pass(mx.io.MNISTIter(**options))
    assert data.shape == (6, 1, 1, 2)
    assert (data[:, 0, 0, 0] * 128).tolist() == labels != sorted(labels)
    assert one_pass(mx.io.MNISTIter(shuffle=False, num_parts=2, part_index=1, **options))[1] == [3, 4, 5, 6]
    with pytest.raises(mx.MXNetError, match="'labels' is not an IDX file of images"):
        mx.io.MNISTIter(image="labels", label="images")
    (tmp_path / "images").write_bytes(images[:-1])
    with pytest.raises(mx.MXNetError, match="'images' is truncated"):
        mx.io.MNISTIter(**options)


@pytest.fixture
def images():
    """Twelve RGB images of 12 x 10 pixels, which are in a.rec with their numbers as labels."""
    pixels = np.random.RandomState(0).randint(0, 256, (12, 10, 12, 3)).astype("uint8")
    writer = mx.recordio.MXIndexedRecordIO("a.idx", "a.rec", "w")
    for i, image in enumerate(pixels):
        writer.write_idx(i, mx.recordio.pack_img((0, i, i, 0), image[..., ::-1], quality=1, img_fmt=".png"))
    writer.close()
    return pixels


def image_iterator(**options):
    return mx.io.ImageRecordIter(
        **{"path_imgrec": "a.rec", "data_shape": (3, 8, 8), "batch_size": 4, **options}
    )


def test_images_are_cropped_mirrored_and_normalised(images):
    data, labels, _ = one_pass(image_iterator(mirror=True, mean_g=10, std_b=4, scale=2))
    expected = (images[:, 1:9, 9:1:-1] - np.array([0, 10, 0])) * 2 / [1, 1, 4]
    np.testing.assert_array_equal(data, expected.transpose(0, 3, 1, 2))
    assert labels == list(range(12))


def test_a_rotation_is_opencvs(images):
    data = one_pass(image_iterator(rotate=30, fill_value=7, data_shape=(3, 10, 12), dtype="uint8"))[0]
    expected = cv2.warpAffine(
        images[0], cv2.getRotationMatrix2D((6, 5), 30, 1), (12, 10), borderValue=(7, 7, 7)
    )
    # Positions are rounded to 1/32 of a pixel along each axis, and not all versions of OpenCV do that.
    np.testing.assert_allclose(data[0].transpose(1, 2, 0), expected, atol=2 * 255 / 64)


@pytest.mark.parametrize("index", ["", "a.idx"])
@pytest.mark.parametrize("shuffle", [False, True])
def test_parts_hold_every_image_once(images, index, shuffle):
    options = {"path_imgidx": index, "shuffle": shuffle, "batch_size": 1, "num_parts": 3}
    labels = [label for part in range(3) for label in one_pass(image_iterator(part_index=part, **options))[1]]
    assert sorted(labels) == list(range(12))
    assert (labels != sorted(labels)) == shuffle


@pytest.mark.parametrize(
    "options",
    [
        {"rand_crop": True},
        {"rand_mirror": True},
        {
            "random_resized_crop": True,
            "min_random_area": 0.2,
            "min_aspect_ratio": 0.7,
            "max_aspect_ratio": 1.4,
        },
        {"min_crop_size": 5, "max_crop_size": 9, "inter_method": 10},
        {"max_rotate_angle": 20},
        {"max_shear_ratio": 0.3},
        {"min_random_scale": 0.5},
        {"brightness": 0.4},
        {"contrast": 0.4},
        {"saturation": 0.4},
        {"pca_noise": 0.1},
        {"random_h": 30, "random_s": 30, "random_l": 30},
        {"max_random_contrast": 0.2, "max_random_illumination": 5},
    ],
    ids=lambda options: next(iter(options)),
)
def test_each_augmentation_follows_its_seed_and_changes_with_the_pass(images, options):
    iterator = image_iterator(seed_aug=1, **options)
    first = one_pass(iterator)[0]
    np.testing.assert_array_equal(first, one_pass(image_iterator(seed_aug=1, batch_size=3, **options))[0])
    assert not np.array_equal(first, one_pass(iterator)[0])
    assert not np.array_equal(first, one_pass(image_iterator(seed_aug=2, **options))[0])


def test_a_missing_mean_image_is_made_and_saved(images):
    data = one_pass(image_iterator(mean_img="mean.bin", batch_size=6))[0]
    crops = images[:, 1:9, 2:10].transpose(0, 3, 1, 2)
    np.testing.assert_allclose(mx.nd.load("mean.bin")["mean_img"].asnumpy(), crops.mean(0), rtol=1e-6)
    np.testing.assert_allclose(data, crops - crops.mean(0), atol=1e-4)
    with pytest.raises(mx.MXNetError, match=r"'mean.bin'.*\(3, 4, 4\)"):
        image_iterator(mean_img="mean.bin", data_shape=(3, 4, 4))


def test_a_list_replaces_the_labels(images, tmp_path):
    (tmp_path / "a.lst").write_bytes(b"".join(b"%d\t%d.5\t1\tx.jpg\r\n" % (i, i) for i in range(12)))
    assert one_pass(image_iterator(path_imglist="a.lst", label_width=2))[1] == [
        [i + 0.5, 1] for i in range(12)
    ]
    with pytest.raises(mx.MXNetError, match="1 labels, but label_width is 2"):
        image_iterator(label_width=2)


def test_a_damaged_image_names_its_record(images, tmp_path):
    whole = (tmp_path / "a.rec").read_bytes()
    (tmp_path / "a.rec").write_bytes(whole.replace(b"IDAT", b"IDAX", 1))
    with pytest.raises(mx.MXNetError, match=r"'a.rec', record at offset 0: the PNG image"):
        image_iterator()
    (tmp_path / "a.rec").write_bytes(whole[:-20])
    with pytest.raises(mx.MXNetError, match=r"'a.rec' is truncated"):
        one_pass(image_iterator())
