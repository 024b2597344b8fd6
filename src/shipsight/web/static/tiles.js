// The scene's pixels, from the server's tiles. A coarser tile stands in until the right one has come.

const KEPT = 300, AT_ONCE = 4;

export class Tiles {
  #images = new Map();
  #loading = 0;

  constructor(scene, loaded) {
    Object.assign(this, { scene, loaded, top: Math.max(0, Math.ceil(Math.log2(Math.max(...scene.size) / scene.tile))) });
  }

  /** `box` is the part in view, in the scene's pixels, and `zoom` the screen's pixels to one of those. */
  draw(context, box, zoom) {
    const level = Math.min(this.top, Math.max(0, Math.round(-Math.log2(zoom))));
    context.imageSmoothingEnabled = zoom < 3;
    for (let each = this.top; each >= level; each--) {
      const span = this.scene.tile * 2 ** each;
      const [left, top, right, bottom] = box.map((edge, n) => Math.floor(Math.min(Math.max(edge, 0), this.scene.size[n % 2] - 1) / span));
      for (let row = top; row <= bottom; row++) {
        for (let column = left; column <= right; column++) {
          const image = this.#image(`${each}/${column}/${row}`, each === level || each === this.top);
          const bleed = each === level ? 0.5 / zoom : 0; // or a seam shows between tiles
          if (image) context.drawImage(image, column * span, row * span, image.width * 2 ** each + bleed, image.height * 2 ** each + bleed);
        }
      }
    }
  }

  /** Only what is in view at each moment is asked for, so a quick pan leaves no queue behind it. */
  #image(key, wanted) {
    let image = this.#images.get(key);
    if (!image && wanted && this.#loading < AT_ONCE) {
      this.#loading++;
      image = Object.assign(new Image(), { src: `api/scenes/${this.scene.id}/tiles/${key}` });
      image.decode().catch(() => {}).then(() => {
        this.#loading--;
        this.loaded();
      });
    }
    if (!image) return null;
    this.#images.delete(key);
    this.#images.set(key, image);
    if (this.#images.size > KEPT) this.#images.delete(this.#images.keys().next().value);
    return image.complete && image.width ? image : null;
  }
}
