from pathlib import Path

import click

from ssctv_cli.commands import options


@click.command()
@click.argument("datasets", nargs=-1)
@click.option(
    "--spa", type=options.FRACTION, multiple=True, required=True, help="Missing fraction; repeats."
)
@options.seed
@click.option("--per-image", is_flag=True, help="Every image reaches SPA, not just the set.")
@click.option("--max-side", type=options.COUNT, default=10, show_default=True, help="Of a hole.")
@click.option(
    "--shape", type=options.SIZE, help="Of your flat vectors, or your images' working size."
)
@click.option(
    "--out", type=options.FOLDER, help="Also write damaged copies of your own images here."
)
@options.data_dir
def corrupt(
    datasets: tuple[str, ...],
    spa: tuple[float, ...],
    seed: int,
    per_image: bool,
    max_side: int,
    shape: tuple[int, int] | None,
    out: Path | None,
    data_dir: Path,
) -> None:
    """Draw the paper's square holes, with a preview picture.

    DATASETS are benchmark names (by default yaleb, usps and coil20), or your folders or arrays.
    """
    from ssctv_cli.datasets.catalog import TABLE1, dataset_name, load_images, own_data
    from ssctv_cli.datasets.damage import Damage
    from ssctv_cli.datasets.own import as_image_set
    from ssctv_cli.files.output import output_folder
    from ssctv_cli.inputs.collection import Reading
    from ssctv_cli.inputs.opening import open_input
    from ssctv_cli.reports.montage import save_mask_preview

    if out and not (len(datasets) == len(spa) == 1 and own_data(datasets[0], Path())):
        raise click.UsageError("--out takes one folder or array of your own, and one --spa")
    for text in datasets or TABLE1:
        if source := own_data(text, Path()):
            collection = open_input(source, Reading(shape=shape))
            click.echo("\n".join(collection.notes))
            data = as_image_set(source, collection)
        else:
            data = load_images(dataset_name(text), data_dir)
        for share in spa:
            damage = Damage(share, seed, per_image, max_side)
            missing = damage.mask(data.name, data.images.shape, data_dir)
            path = damage.path(data.name, data_dir)
            save_mask_preview(path.with_suffix(".png"), data.images, missing)
            click.echo(f"{data.name}: {missing.mean():.2%} missing in {path} (preview: .png)")
    if out:
        with output_folder(out, "corrupt", collection.damaged_names(), [source]) as staging:
            collection.write_damaged(missing, staging)
        click.echo(f"Damaged copies: {out}")
