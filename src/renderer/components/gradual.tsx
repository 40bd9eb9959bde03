// What a server sends can be of any size, so long texts and lists are laid out a part at a time.
import { useState, type ComponentType, type ReactNode } from 'react'
import { plural } from '../../shared/format.ts'
import { Masked } from './secrets.tsx'

const CHARACTERS_A_STEP = 50_000

export function ShowMore({ left, noun, onClick }: { left: number; noun: string; onClick: () => void }) {
  if (left <= 0) return null
  return (
    <button type="button" className="link show-more" onClick={onClick}>
      Show more ({plural(left, noun)} left)
    </button>
  )
}

interface TextProps {
  text: string
  first?: number
  as?: ComponentType<{ text: string }>
}

export function LongText({ text, first = 20_000, as: Text = Masked }: TextProps) {
  const [shown, setShown] = useState(first)
  return (
    <>
      {/* A direction mark in it must not turn around what follows. */}
      <bdi dir="ltr">
        <Text text={text.slice(0, shown)} />
      </bdi>
      <ShowMore
        left={text.length - shown}
        noun="character"
        onClick={() => setShown(shown + CHARACTERS_A_STEP)}
      />
    </>
  )
}

interface ListProps<T> {
  count: number
  itemAt: (index: number) => T
  children: (item: T, index: number) => ReactNode
}

export function LongList<T>({ count, itemAt, children }: ListProps<T>) {
  const [shown, setShown] = useState(100)
  return (
    <>
      {Array.from({ length: Math.min(shown, count) }, (_, index) => children(itemAt(index), index))}
      <ShowMore left={count - shown} noun="item" onClick={() => setShown(shown + 500)} />
    </>
  )
}
