from pathlib import Path

import click

from ssctv_cli.commands import options


@click.command()
@click.argument("datasets", nargs=-1)
@click.option(
    "--spa", type=options.FRACTION, multiple=True, required=True, help="Missing fraction; repeats."
)
@click.option("--seed", type=options.SEED, default=0, show_default=True)
@click.option("--per-image", is_flag=True, help="Every image reaches SPA, not just the set.")
@click.option("--max-side", type=options.COUNT, default=10, show_default=True, help="Of a hole.")
@options.data_dir
def corrupt(
    datasets: tuple[str, ...],
    spa: tuple[float, ...],
    seed: int,
    per_image: bool,
    max_side: int,
    data_dir: Path,
) -> None:
    """Draw the paper's square holes, with a preview picture."""
    from ssctv_cli.datasets.catalog import TABLE1, dataset_name, load_images
    from ssctv_cli.datasets.masks import Damage
    from ssctv_cli.reports.montage import save_mask_preview

    for data in [load_images(dataset_name(text), data_dir) for text in datasets or TABLE1]:
        for share in spa:
            damage = Damage(share, seed, per_image, max_side)
            missing = damage.mask(data.name, data.images.shape, data_dir)
            path = damage.path(data.name, data_dir)
            save_mask_preview(path.with_suffix(".png"), data.images, missing)
            click.echo(f"{data.name}: {missing.mean():.2%} missing in {path} (preview: .png)")
