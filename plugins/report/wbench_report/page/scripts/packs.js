// Finds a pack, in the page or in the folder beside it, and unpacks it.

const awaited = new Map();
window.wbenchPack = (key, content) => awaited.get(key)?.(content);

const parsed = new Promise((resolve) => {
  if (document.readyState !== "loading") resolve();
  else addEventListener("DOMContentLoaded", resolve);
});

/** A large page may still be on its way. A pack is whole once something follows it. */
async function inPage(key) {
  while (document.readyState === "loading" && !document.getElementById(key)?.nextSibling) {
    await Promise.race([parsed, new Promise((resolve) => setTimeout(resolve, 50))]);
  }
  return document.getElementById(key)?.textContent;
}

function inFolder(key) {
  const { folder } = document.body.dataset;
  if (!folder) throw new Error("This copy of the report is cut short. Get the whole file again.");
  return new Promise((resolve, reject) => {
    const earlier = awaited.get(key);
    awaited.set(key, (content) => {
      earlier?.(content);
      awaited.delete(key);
      resolve(content);
    });
    const script = document.createElement("script");
    script.src = `${folder}/${key}.pack.js`;
    script.onload = () => script.remove();
    script.onerror = () =>
      reject(
        new Error(`This is in the folder ${decodeURIComponent(folder)}, which must be beside the page.`),
      );
    document.head.append(script);
  });
}

export function bytesOf(base64) {
  const binary = atob(base64);
  const bytes = new Uint8Array(binary.length);
  for (let index = 0; index < bytes.length; index++) bytes[index] = binary.charCodeAt(index);
  return bytes;
}

/** The pack's content as a `Response`, to be read as JSON, text or a blob. */
export async function unpack(key) {
  const bytes = bytesOf((await inPage(key)) ?? (await inFolder(key)));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip")));
}

export async function unpackJson(key) {
  return (await unpack(key)).json();
}
