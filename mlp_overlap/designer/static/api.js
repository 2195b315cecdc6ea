// Questions for the Python side, which does all of the mathematics.

/** `kind` is "conflict" if Save needs a decision, and "gone" if this page has lost its editor. */
const failure = (message, kind) => Object.assign(new Error(message), { kind });

async function ask(address, options) {
  const response = await fetch(`api/${address}`, options).catch(() => {
    throw failure("The editor has stopped.", "gone");
  });
  const { ok, status, statusText } = response;
  if (ok) return response.json();
  if (status === 409) throw failure((await response.json()).error, "conflict");
  if (status === 410) throw failure("Another file's editor has taken this port. Stop it.", "gone");
  if (status === 422) throw failure((await response.json()).error);
  throw failure(`The editor answered ${status} ${statusText}.`);
}

export const post = (name, body) =>
  ask(`${name}?${new URLSearchParams({ file: opened.target })}`, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
  });

/** The file, its draft, and the constants that the page shares with Python. */
export const opened = await ask("open").catch((error) => {
  document.getElementById("error").textContent = error.message;
  throw error;
});
