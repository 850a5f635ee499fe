"""`ssctv corrupt`."""

from pathlib import Path

import click

from ssctv_cli.commands import options


@click.command()
@click.argument("datasets", nargs=-1)
@click.option("--spa", type=options.FRACTION, multiple=True, help="Damaged share; repeats.")
@click.option(
    "--damage",
    "kinds",
    metavar="KIND",
    multiple=True,
    help="blocks, pixels, stripes, one-block, or a path to masks; unmarked: salt, black, patches. "
    "Repeats.  [default: blocks; for vectors, pixels]",
)
@options.seed
@click.option("--per-image", is_flag=True, help="Every image reaches SPA, not just the set.")
@click.option("--max-side", type=options.COUNT, default=10, show_default=True, help="Of a block.")
@click.option(
    "--shape", type=options.SIZE, help="Of your flat vectors, or your images' working size."
)
@click.option("--out", type=options.FOLDER, help="Also write damaged copies here.")
@options.data_dir
def corrupt(
    datasets: tuple[str, ...],
    spa: tuple[float, ...],
    kinds: tuple[str, ...],
    seed: int,
    per_image: bool,
    max_side: int,
    shape: tuple[int, int] | None,
    out: Path | None,
    data_dir: Path,
) -> None:
    """Draw the damage that experiments use, with a preview picture.

    DATASETS are benchmark names (by default yaleb, usps and coil20), or your folders or arrays.
    """
    import numpy as np

    from ssctv_cli.datasets.catalog import TABLE1, dataset_name, load_images, own_data
    from ssctv_cli.datasets.damage import Damage, damage_kind, spoil
    from ssctv_cli.datasets.own import as_image_set
    from ssctv_cli.files.output import staged_results
    from ssctv_cli.inputs.collection import Reading
    from ssctv_cli.inputs.opening import open_input
    from ssctv_cli.reports.preview import save_preview

    chosen = [damage_kind(text, Path()) for text in kinds]
    if not spa and not (chosen and all(isinstance(kind, Path) for kind in chosen)):
        raise click.UsageError("Missing option '--spa'.")
    if out and (len(datasets) != 1 or len(spa) > 1 or len(chosen) > 1):
        raise click.UsageError("--out takes one data set, one --spa and one --damage")
    for text in datasets or TABLE1:
        if source := own_data(text, Path()):
            collection = open_input(source, Reading(shape=shape))
            click.echo("\n".join(collection.notes))
            data = as_image_set(source, collection)
        else:
            data = load_images(dataset_name(text), data_dir)
        for kind in chosen or ["pixels" if data.images.ndim == 2 else "blocks"]:
            for share in (0,) if isinstance(kind, Path) else spa:
                damage = Damage(share, seed, per_image, max_side, kind)
                missing = damage.mask(data.name, data.images.shape, data_dir, data.files)
                paint, path = damage.paint(data.name, data.images), damage.path(data.name, data_dir)
                preview = save_preview(spoil(data.images, missing, paint), path, source)
                state = "missing" if paint is None else "spoilt"
                click.echo(f"{data.name}: {missing.mean():.2%} {state} in {path}")
                click.echo(f"  Preview: {preview}")
    if out:
        with staged_results(out, "corrupt", [source or path]) as staging:
            if source:
                collection.write_damaged(missing, staging, paint)
            else:
                np.save(staging / "damaged.npy", spoil(data.images, missing, paint))
        click.echo(f"Damaged copies: {out}")
