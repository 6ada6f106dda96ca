"""ImageDetRecordIter, on black images whose objects are white rectangles."""

import mxnet as mx
import numpy as np
import pytest

BOXES = [[[1, 0.25, 0.5, 0.75, 0.875]], [[2, 0.125, 0.125, 0.375, 0.5], [0, 0.5, 0.625, 1, 1]]]


@pytest.fixture
def read(tmp_path):
    path = str(tmp_path / "boxes.rec")
    writer = mx.recordio.MXRecordIO(path, "w")
    for number, boxes in enumerate(BOXES * 20):
        image = np.zeros((200, 400, 3), "uint8")
        for _, left, top, right, bottom in boxes:
            image[int(top * 200) : int(bottom * 200), int(left * 400) : int(right * 400)] = 255
        header = mx.recordio.IRHeader(0, np.array([2, 5, *np.ravel(boxes)], "float32"), number, 0)
        writer.write(mx.recordio.pack_img(header, image, quality=3, img_fmt=".png"))
    writer.close()

    def first_batch(**options):
        batch = mx.io.ImageDetRecordIter(
            path_imgrec=path, data_shape=(3, 64, 64), batch_size=40, **options
        ).next()
        return batch.data[0].asnumpy(), batch.label[0].asnumpy()

    return first_batch


def test_labels_follow_the_images_size_and_are_padded_to_the_longest(read):
    images, labels = read(resize_mode="fit", mean_r=5, std_r=2)
    assert labels[0].tolist() == [3, 32, 64, 7, 2, 5, *BOXES[0][0], *[-1] * 5]
    assert images[0, :2, 20, 32].tolist() == [125, 255]
    assert not images[:, 1, 32:].any()


def test_labels_may_come_from_a_list(read, tmp_path):
    (tmp_path / "boxes.lst").write_text(
        "".join(f"{i}\t2\t5\t{i}\t0\t0\t1\t0.5\t{i}.png\r\n" for i in range(40))
    )
    assert read(path_imglist=str(tmp_path / "boxes.lst"))[1][7].tolist() == [
        3,
        64,
        64,
        7,
        2,
        5,
        7,
        0,
        0,
        1,
        0.5,
    ]


@pytest.mark.parametrize(
    "options",
    [
        {"rand_mirror_prob": 0.5},
        {"rand_pad_prob": 1, "max_pad_scale": 2, "fill_value": 0},
        {
            "rand_crop_prob": 1,
            "num_crop_sampler": 2,
            "min_crop_scales": 0.5,
            "min_crop_overlaps": (0.1, 0.3),
            "crop_emit_mode": "overlap",
            "emit_overlap_thresh": 0,
        },
    ],
)
def test_boxes_move_with_their_objects(read, options):
    images, labels = read(**options)
    assert not np.array_equal(labels, read()[1])
    for image, label in zip(images, labels):
        expected = np.zeros((64, 64), bool)
        for left, top, right, bottom in np.rint(
            label[6 : 4 + int(label[3])].reshape(-1, 5)[:, 1:] * 64
        ).astype(int):
            expected[top:bottom, left:right] = True
        assert expected.any()
        # Edges are rounded to pixels twice.
        assert np.mean(expected != (image[0] > 127)) < 0.08


def test_a_change_of_colour_leaves_the_boxes(read):
    images, labels = read(max_random_illumination=60, random_illumination_prob=1)
    assert 20 < images[:, 0, 0, 0].max() <= 60
    assert np.array_equal(labels, read()[1])


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"label_pad_width": 7}, "12 labels"),
        ({"min_crop_scales": (0.1, 0.2)}, "num_crop_sampler is 1"),
        ({"resize_mode": "zoom"}, "zoom"),
    ],
)
def test_settings_that_do_not_fit_are_named(read, options, cause):
    with pytest.raises(mx.MXNetError, match=cause):
        read(**options)
