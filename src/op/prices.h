#pragma once

/// What the cost model charges, in cycles of one core unless the name says otherwise. The figures are fitted
/// to timings of random schedules; docs/architecture.md tells how.
namespace mlc::price {

// Register tiles.
constexpr double kLoadLeak = 0.8;
constexpr double kCollidingLoad = 0.64;
constexpr double kTile = 2.5;
constexpr double kSumLoopEntry = 6.2;
constexpr double kResult = 1.2;
constexpr double kAddedResult = 0.79;
constexpr double kLaneSumLevel = 0.94;
constexpr double kPrefetch = 0.42;

// Copies.
constexpr double kCopiedVector = 1.2;
constexpr double kCopiedRow = 0.42;
constexpr double kTransposedChunk = 0.6;
constexpr double kTransposedVector = 0.89;
constexpr double kCopiedLine = 2.5;
constexpr double kCopyLeak = 0.75;

// A line between L2 and L1.
constexpr double kLineInSequence = 1.3;
constexpr double kStridedLine = 2.7;
constexpr double kWrittenLine = 6.6;
constexpr double kL2Leak = 0.3;

// A line from further away.
constexpr double kL3Line = 7;
constexpr double kMemoryLine = 14;
constexpr double kStreamedLine = 5.5;
constexpr double kWriteBackFactor = 1.2;
constexpr double kUnprefetchedFactor = 0.85;
/// What starting a new run of memory costs, in lines.
constexpr double kRunInLines = 0.19;
constexpr double kUnprefetchedRunInLines = 1.6;
constexpr double kOneStreamFactor = 1.1;
constexpr double kGainPerDoubledStreams = 0.081;
constexpr double kMemoryLeak = 0.4;

// Blocks and threads.
constexpr double kBlock = 130;
/// The slowdown with L2 full of blocks; it grows with the square of the part in use.
constexpr double kFullL2Slowdown = 0.36;
constexpr double kFork = 5000;

}  // namespace mlc::price
