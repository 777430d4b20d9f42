export function plural(n: number, noun: string): string {
  return `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;
}

/** A time in its largest unit and the next, such as "1 h 30 min". */
export function duration(ms: number): string {
  const seconds = Math.round(ms / 100) / 10;
  if (ms > 0 && ms < 1000) return `${Math.round(ms)} ms`;
  if (seconds < 60) return `${seconds} s`;
  const [large, largeName, small, smallName] =
    seconds < 3599.5 ? [60, "min", 1, "s"] : seconds < 86370 ? [3600, "h", 60, "min"] : [86400, "d", 3600, "h"];
  const rounded = Math.round(seconds / small) * small;
  const rest = (rounded % large) / small;
  return `${Math.floor(rounded / large)} ${largeName}${rest ? ` ${rest} ${smallName}` : ""}`;
}

/** The core's messages are clauses, made to be joined; here each stands alone. */
export function sentence(text: string): string {
  const capitalized = /^[a-z]+[ ,]/.test(text) ? text.charAt(0).toUpperCase() + text.slice(1) : text;
  return /[.?!]$/.test(text) ? capitalized : `${capitalized}.`;
}

export function messageOf(error: unknown): string {
  return sentence(error instanceof Error ? error.message : String(error));
}
