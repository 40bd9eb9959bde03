import { ChevronRight } from 'lucide-react'
import { useState } from 'react'
import { plural } from '../../shared/format.ts'
import { LongList, LongText } from './gradual.tsx'
import type { Json } from './json.ts'
import './json-tree.css'

const DEEPEST_OPEN = 5
const SMALL_CHARACTERS = 6000
const FEW_MEMBERS = 8
/** A value this short is all there in its closed line. */
const ONE_LINE_CHARACTERS = 56

/** Small values open fully and large ones a little, which bounds what is laid out at first. */
const opensChildren = (parent: Json, depth: number) =>
  parent.text.length < SMALL_CHARACTERS ? depth < DEEPEST_OPEN : depth === 0 && parent.size <= FEW_MEMBERS

function Scalar({ value }: { value: Json }) {
  return (
    <span className="json-value" data-kind={value.kind}>
      <LongText text={value.display} first={1000} />
    </span>
  )
}

function Members({ parent, depth }: { parent: Json; depth: number }) {
  return (
    <LongList count={parent.size} itemAt={parent.at}>
      {(member, index) => (
        <Node key={index} value={member} depth={depth + 1} startsOpen={opensChildren(parent, depth)} />
      )}
    </LongList>
  )
}

function Node({ value, depth, startsOpen }: { value: Json; depth: number; startsOpen: boolean }) {
  const branch = value.embedded ?? value
  const [open, setOpen] = useState(startsOpen && (depth === 1 || branch.text.length > ONE_LINE_CHARACTERS))
  const name = <span className="json-key">{String(value.key).slice(0, 500)}</span>
  if (branch.size === 0)
    return (
      <div className="json-leaf">
        {name} <Scalar value={value} />
      </div>
    )
  return (
    <div>
      <button type="button" className="json-branch" aria-expanded={open} onClick={() => setOpen(!open)}>
        <ChevronRight />
        {name}
        {value.embedded && <span className="tag">JSON in a string</span>}
        <span className={open ? 'clipped faint' : 'clipped'}>
          {open ? plural(branch.size, branch.kind === 'array' ? 'item' : 'key') : branch.text.slice(0, 160)}
        </span>
      </button>
      {open && (
        <div className="json-children">
          <Members parent={branch} depth={depth} />
        </div>
      )}
    </div>
  )
}

export function JsonTree({ value }: { value: Json }) {
  return (
    <div className="json-tree">
      {value.size > 0 ? <Members parent={value} depth={0} /> : <Scalar value={value} />}
    </div>
  )
}
