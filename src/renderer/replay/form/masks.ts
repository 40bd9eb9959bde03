// A mask in an edit stands for the secret that was recorded at the same path.
import { canonical } from '../../../shared/json-text.ts'
import { MASK } from '../../../shared/secrets.ts'
import { Json } from '../../components/json.ts'
import { childrenOf } from '../../servers/parameters.ts'
import { pathTo, withMember } from './json-edit.ts'

const DEEPEST = 64

const isMasked = (value: Json) => value.text.includes(MASK)

const twinIn = (parent: Json | undefined, { key }: Json) =>
  typeof key === 'string' ? parent?.get(key) : parent && key < parent.size ? parent.at(key) : undefined

/** Masks look alike, so an item that has moved up would get the secret of the one that was there. */
function hasShifted(list: Json, recorded: Json): boolean {
  const before = childrenOf(recorded).map(({ text }) => canonical(text))
  if (list.size < recorded.size && childrenOf(recorded).filter(isMasked).length > 1) return true
  return childrenOf(list).some((item, index) => {
    const text = canonical(item.text)
    return isMasked(item) && text !== before[index] && before.includes(text)
  })
}

/** The path of the first mask that no longer says which secret it stands for. */
export function strayMask(
  edited: Json,
  recorded: Json | undefined,
  path = '',
  depth = 0,
): string | undefined {
  if (!isMasked(edited) || edited.text === recorded?.text) return undefined
  if (edited.kind !== recorded?.kind || depth > DEEPEST) return path
  if (edited.kind === 'string') return edited.string === recorded.string ? undefined : path
  if (edited.kind === 'array' && hasShifted(edited, recorded)) return path
  for (const child of childrenOf(edited)) {
    const stray = strayMask(child, twinIn(recorded, child), pathTo(path, child.key), depth + 1)
    if (stray !== undefined) return stray
  }
  return undefined
}

/** The edit with a secret in place of each mask that still stands for one. Others go back to what was recorded. */
export function unmask(
  edited: Json,
  masked: Json | undefined,
  revealed: Json | undefined,
  depth = 0,
): string {
  if (!isMasked(edited) || !masked || !revealed || depth > DEEPEST) return edited.text
  if (edited.kind !== masked.kind || edited.kind === 'string') return revealed.text
  if (edited.kind === 'array' && hasShifted(edited, masked)) return revealed.text
  return childrenOf(edited)
    .filter(isMasked)
    .reduce((text, child) => {
      const whole = unmask(child, twinIn(masked, child), twinIn(revealed, child), depth + 1)
      return withMember(new Json(text), child.key, whole)
    }, edited.text)
}
