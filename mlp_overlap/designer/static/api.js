// Questions for the Python side, which does all of the mathematics.

async function ask(name, options) {
  const response = await fetch(`api/${name}`, options).catch(() => {
    throw new Error("The editor has stopped. Run mlp-overlap design again to go on.");
  });
  if (response.ok) return response.json();
  if (response.status === 422) throw new Error((await response.json()).error);
  throw new Error(`The editor answered ${response.status} ${response.statusText}.`);
}

export const post = (name, draft) =>
  ask(name, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(draft),
  });

/** The file, its draft, and the constants that the page shares with Python. */
export const opened = await ask("open").catch((error) => {
  document.getElementById("error").textContent = error.message;
  throw error;
});
